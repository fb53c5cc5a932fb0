import type { ObjectValue } from "../../../schema/value.ts";

/** Migrates the states of the incumbent's releases before 1.1. */
export function upgradeVm(stored: ObjectValue, version: number): void {
  if (version === 2) {
    // A disk was known by its file name. It has no UUID yet, so the next read finds it by slot and size.
    for (const disk of (stored.disk ?? []) as ObjectValue[]) disk.label ||= disk.name ?? null;
    return;
  }
  // Versions 0 and 1 describe another resource altogether. Only the UUID carries over, and the next read imports it.
  const { uuid = null, name = null } = stored;
  if (!uuid) throw new Error("It is from before 0.2 and holds no UUID. Remove it from state, and import the VM.");
  for (const key of Object.keys(stored)) delete stored[key];
  Object.assign(stored, { id: uuid, name, imported: true });
}
