// Reads the server's request log for what an apply stopped, moved and deleted, with none of the provider's code.
const STOPS = /^(ShutdownGuest|RebootGuest|StandbyGuest|(PowerOff|Suspend|Reset)VM_Task)$/;
const DELETIONS = /^(Destroy_Task|UnregisterVM|Delete\w+|Remove\w+)$/;

const textOf = (xml, element) => new RegExp(`<${element}[^>]*>([^<]*)<`).exec(xml)?.[1];

/**
 * The calls that `plan` did not name. `vm` is the VM as the plan found it, and `existing` holds the moid of every VM
 * that was there before the apply. A VM that the apply itself made is its own to shape.
 */
export function unplannedCalls(requests, { action, effects }, vm, existing) {
  const destroys = action === "delete" || action === "replace";
  const names = (kinds, what = "") =>
    effects.some((entry) => new RegExp(`^(${kinds}): `).test(entry) && entry.includes(what));
  const pathOf = (uuid) => vm.disks.find((disk) => disk.uuid === uuid)?.reported.split("] ")[1];

  return requests.flatMap(({ method, body = "" }) => {
    const target = textOf(body, "_this");
    if (target?.startsWith("vm-") && !existing.includes(target)) return [];
    const unless = (planned, what = target) => (planned && target === vm?.moid ? [] : [`${method} of ${what}`]);
    if (STOPS.test(method)) return unless(destroys || names("restart|power_off"));
    if (DELETIONS.test(method)) return unless(destroys && method === "Destroy_Task");
    if (method === "RelocateVM_Task") return unless(names("migrate"));
    if (method === "CustomizeVM_Task") return unless(names("customize"));
    if (method !== "ReconfigVM_Task") return [];
    return (body.match(/<deviceChange.*?<\/deviceChange>/gs) ?? []).flatMap((change) => {
      const [mac, uuid] = [textOf(change, "macAddress"), textOf(change, "uuid")];
      if (textOf(change, "operation") !== "remove") return [];
      if (mac) return unless(names("remove_network_interface", mac), mac);
      if (!textOf(change, "fileOperation")) return [];
      return unless(names("delete_disk", `(${pathOf(uuid)},`), textOf(change, "fileName"));
    });
  });
}
