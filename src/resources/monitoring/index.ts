import { alarm, alarmLookup } from "./alarm.ts";

export const title = "Monitoring";
export const resources = [alarm];
export const dataSources = [alarmLookup];
