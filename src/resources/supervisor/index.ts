import { machineClass } from "./machine-class.ts";
import { namespace, namespaceLookup } from "./namespace.ts";
import { supervisor } from "./supervisor.ts";
import { supervisorV2 } from "./supervisor-v2.ts";
import { zone, zoneLookup } from "./zone.ts";

export const title = "Workload management";
export const resources = [machineClass, namespace, supervisor, supervisorV2, zone];
export const dataSources = [namespaceLookup, zoneLookup];
