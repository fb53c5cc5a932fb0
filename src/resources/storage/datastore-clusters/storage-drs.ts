/** Reads and edits the Storage DRS configuration of a datastore cluster. */
import type { StorageDrsConfigInfo, StorageDrsConfigSpec } from "../../../vsphere/generated/vim.ts";
import { type Client, moRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";

export const AUTOMATION_LEVELS = ["manual", "automated"] as const;

/** Undefined if the datastore cluster is gone. */
export async function storageDrsOf(vc: Client, podId: string): Promise<StorageDrsConfigInfo | undefined> {
  const pod = await vc.read("StoragePod", podId, ["podStorageDrsEntry.storageDrsConfig"]);
  return pod?.["podStorageDrsEntry.storageDrsConfig"];
}

/** What the spec leaves out stays as it is. Call it in the cluster's turn, with the read that the spec rests on. */
export async function configureStorageDrs(
  podId: string,
  spec: StorageDrsConfigSpec,
  { vc, gate, signal }: Context,
): Promise<void> {
  const manager =
    (await vc.about()).content.storageResourceManager ?? moRef("StorageResourceManager", "StorageResourceManager");
  const request = { pod: moRef("StoragePod", podId), spec, modify: true };
  await gate.task("ConfigureStorageDrsForPod_Task", manager, request, { signal });
}
