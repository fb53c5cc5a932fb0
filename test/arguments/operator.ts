// The walks run as a user who holds every privilege, so that the sandbox records which ones they take.
import { expect } from "vitest";
import { DEFINITIONS } from "../../src/cli/definitions.ts";
import { neededPrivileges } from "../../src/cli/doctor/needs.ts";
import { statedBy } from "../real/roles/stated.ts";
import { startProvider } from "../support/driver.ts";

const everUsed = new Map<string, Set<string>>();

/** Stated for a situation that no change of one argument brings about, such as a move below another parent. */
const BEYOND_A_WALK = {
  vsphere_folder: ["Folder.Move"],
  vsphere_vapp_container: ["VApp.AssignVApp"],
  vsphere_virtual_disk_attachment: [
    "VirtualMachine.Provisioning.MarkAsVM",
    "VirtualMachine.Provisioning.MarkAsTemplate",
    "Resource.AssignVMToPool",
  ],
};

export async function startOperator(administrator) {
  const sandbox = administrator.asUser("operator");
  await sandbox.grant({ role: "Admin", ssoAdministrator: true });
  return {
    sandbox,
    provider: await startProvider(sandbox),
    /** What was used must be in doctor's list for `planned`. What that always needs for `lived`, from create to destroy, must be used. */
    async audit(type, planned, lived) {
      const { Used: used } = await sandbox.takePrivilegeRecord();
      everUsed.set(type, new Set([...(everUsed.get(type) ?? []), ...Object.keys(used)]));
      const needsOf = (configs) => neededPrivileges(new Map([[type, configs]]));
      const listed = needsOf(planned);
      const unlisted = Object.entries(used).filter(([id]) => !id.startsWith("System.") && !listed.has(id));
      // Another way to create the object is not taken by an edit.
      const spared = DEFINITIONS.get(type).privileges?.filter((id) => !needsOf(lived.slice(0, 1)).has(id));
      const unused = [...needsOf(lived)].flatMap(([id, { always }]) =>
        always && !used[id] && !spared?.includes(id) ? id : [],
      );
      expect({ unlisted: Object.fromEntries(unlisted), unused }, "privileges").toEqual({ unlisted: {}, unused: [] });
    },
  };
}

/** The privileges that a type or its arguments state, and that no walk has taken. */
export function neverUsed(type) {
  const stated = statedBy(DEFINITIONS.get(type)).filter((id) => !BEYOND_A_WALK[type]?.includes(id));
  return [...new Set(stated)].filter((id) => !everUsed.get(type)?.has(id)).map((id) => `${id} is never used`);
}
