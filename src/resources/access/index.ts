import { entityPermissions } from "./entity-permissions.ts";
import { license, licenseLookup } from "./license.ts";
import { role, roleLookup } from "./role.ts";

export const resources = [entityPermissions, license, role];
export const dataSources = [licenseLookup, roleLookup];
