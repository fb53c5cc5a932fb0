import { posix } from "node:path";
import type * as vim from "../generated/vim.ts";
import { type Client, type MoRef, moRef } from "../index.ts";
import { GUEST_PATHS, type Guest } from "./addresses.ts";
import { liesUnderId, reportedPath } from "./datastore-paths.ts";
import { type LiveDisk, liveDisks, splitDatastorePath } from "./disks.ts";
import { type Datastore, datastoreById } from "./placement.ts";

export type PowerState = "on" | "off" | "suspended";

/** A VM as the server has it. */
export interface LiveVm {
  ref: MoRef;
  config: vim.VirtualMachineConfigInfo;
  devices: vim.SomeVirtualDevice[];
  power: PowerState;
  /** Absent for a member of a vApp. */
  folder: MoRef | undefined;
  /** Absent for a template. */
  pool: MoRef | undefined;
  host: MoRef | undefined;
  home: Datastore;
  /** Its directories on other datastores than its home's, where their paths do not show that they have its name. */
  namesakes: string[];
  networks: MoRef[];
  snapshot: MoRef | undefined;
  customValue: vim.SomeCustomFieldValue[] | undefined;
  guest: Guest;
}

/** The VM exists but reports no configuration: it is still being made, or its host or datastore is out of reach. */
export class NoConfigurationError extends Error {
  override readonly name = "NoConfigurationError";

  constructor(moid: string, connectionState: string | undefined) {
    super(
      `The VM ${moid} is ${connectionState ?? "unreachable"} and reports no configuration. Check its host and datastore.`,
    );
  }
}

const PATHS = [
  "config",
  "parent",
  "resourcePool",
  "datastore",
  "network",
  "customValue",
  "snapshot.currentSnapshot",
  "runtime.host",
  "runtime.powerState",
  "runtime.connectionState",
  ...GUEST_PATHS,
] as const;

export const POWER_STATES = { poweredOn: "on", poweredOff: "off", suspended: "suspended" } as const;

/** Undefined only when no VM has this managed object id. */
export async function readLiveVm(vc: Client, moid: string): Promise<LiveVm | undefined> {
  const found = await vc.read("VirtualMachine", moid, PATHS);
  if (!found) return undefined;
  const { config } = found;
  if (!config) throw new NoConfigurationError(moid, found["runtime.connectionState"]);
  const home = await homeOf(vc, config, found.datastore ?? []);
  return {
    ref: moRef("VirtualMachine", moid),
    config,
    devices: config.hardware.device ?? [],
    power: POWER_STATES[found["runtime.powerState"] ?? "poweredOff"],
    folder: found.parent?.type === "Folder" ? found.parent : undefined,
    pool: found.resourcePool,
    host: found["runtime.host"],
    home,
    namesakes: await namesakesOf(vc, config, home),
    networks: found.network ?? [],
    snapshot: found["snapshot.currentSnapshot"],
    customValue: found.customValue,
    guest: found,
  };
}

export async function rereadLiveVm(vc: Client, ref: MoRef): Promise<LiveVm> {
  const machine = await readLiveVm(vc, ref.value);
  if (!machine) throw new Error(`The VM ${ref.value} was deleted meanwhile.`);
  return machine;
}

export function disksOf({ config, namesakes }: LiveVm): LiveDisk[] {
  return liveDisks(config, namesakes);
}

/** The server names such a directory after the VM as it was called then, and adds a number if that is taken. */
async function namesakesOf(vc: Client, config: vim.VirtualMachineConfigInfo, home: Datastore): Promise<string[]> {
  const vmx = splitDatastorePath(config.files.vmPathName ?? "").path;
  const names = new Set([config.name, `${config.name}_1`, posix.parse(vmx).name]);
  const asking = liveDisks(config).map(async ({ path, firstClass, backing: { datastore } }): Promise<string[]> => {
    if (firstClass || !datastore || datastore.value === home.ref.value) return [];
    const directory = posix.dirname(path);
    // Beside a home that has an id, the configuration file is all that recalls a former name.
    if (!liesUnderId(path)) return liesUnderId(vmx) && directory === posix.parse(vmx).name ? [directory] : [];
    for (const name of names)
      if ((await reportedPath(vc, datastore.value, `${name}/`)) === `${directory}/`) return [directory];
    return [];
  });
  return (await Promise.all(asking)).flat();
}

/** The configuration file names its datastore but gives no id. A disk beside it usually does. */
async function homeOf(vc: Client, config: vim.VirtualMachineConfigInfo, datastores: MoRef[]): Promise<Datastore> {
  const { datastore: name } = splitDatastorePath(config.files.vmPathName ?? "");
  const beside = liveDisks(config).find(({ backing }) => splitDatastorePath(backing.fileName).datastore === name);
  const ref = beside?.backing.datastore ?? (datastores.length === 1 ? datastores[0] : undefined);
  if (ref) return { ref, name };
  const candidates = await Promise.all(datastores.map(({ value }) => datastoreById(vc, value)));
  return candidates.find((candidate) => candidate?.name === name) ?? { ref: moRef("Datastore", ""), name };
}
