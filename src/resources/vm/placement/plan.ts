import { formatPath, type Path } from "../../../schema/diagnostics.ts";
import { isEmpty, isKnown, UNKNOWN, type Unknown } from "../../../schema/value.ts";
import type { Context } from "../../define.ts";
import { chosenAnew, type Planning, warnOfBirthOnly } from "../planning.ts";
import { membersOfPod } from "./lookups.ts";

export function planMigration(
  subject: string,
  path: Path,
  configured: string | null | Unknown,
  stored: string | null,
  { effects }: Planning,
): void {
  if (!isKnown(configured)) effects.mayHave("migrate", formatPath(path));
  else if (configured && configured !== stored) {
    const from = stored ? ` from ${stored}` : "";
    effects.add("migrate", `moves ${subject}${from} to ${configured}, because ${path.at(-1)} changes`, path);
  }
}

/** Names each move, and marks what it makes unknown. */
export async function planPlacement(planning: Planning, { vc }: Context): Promise<void> {
  const { config, planned, prior, origin, report, restarts, name } = planning;
  if (planned.datastore_path && planned.datastore_path !== prior?.datastore_path) {
    const detail = "vSphere names the directory of a clone or an appliance after the VM.";
    if (prior) warnOfBirthOnly(["datastore_path"], planning);
    else if (origin !== "blank") report.warn(`datastore_path of ${name} has no effect`, detail, ["datastore_path"]);
  }
  if (!prior) {
    if (isEmpty(config.clone) && !config.datastore_id && !config.datastore_cluster_id) {
      report.error(`${name} has no datastore`, "Set datastore_id or datastore_cluster_id.", ["datastore_id"]);
    }
    return;
  }
  for (const argument of ["resource_pool_id", "host_system_id", "datastore_id"] as const)
    planMigration("the VM", [argument], config[argument], prior[argument], planning);
  const pod = planned.datastore_cluster_id;
  const podChanges = pod && pod !== prior.datastore_cluster_id;
  const members = podChanges && isKnown(pod) && !planning.offline ? await membersOfPod(vc, pod) : undefined;
  const holders = [prior, ...prior.disk.filter(({ attach }) => !attach)];
  if (!holders.every(({ datastore_id: id }) => members?.some(({ value }) => value === id)))
    planMigration(
      "the VM",
      ["datastore_cluster_id"],
      config.datastore_cluster_id,
      prior.datastore_cluster_id,
      planning,
    );
  if (podChanges && !config.datastore_id) planned.datastore_id = chosenAnew(config.datastore_id);
  if (planned.datastore_id !== prior.datastore_id) planned.vmx_path = UNKNOWN;
  if (planned.resource_pool_id !== prior.resource_pool_id && !config.host_system_id)
    planned.host_system_id = chosenAnew(config.host_system_id);

  // A VM that holds a host's device cannot migrate while it runs.
  const pinned = prior.pci_device_id?.length || prior.network_interface.some((nic) => nic.adapter_type === "sriov");
  if (pinned && config.host_system_id && planned.host_system_id !== prior.host_system_id) {
    restarts.add(["host_system_id"], planned.host_system_id);
  }
}
