import { alarm, alarmLookup } from "./alarm.ts";

export const resources = [alarm];
export const dataSources = [alarmLookup];
