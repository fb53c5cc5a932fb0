import type { Path } from "../../../../schema/diagnostics.ts";
import type { Unknown } from "../../../../schema/value.ts";
import { isKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { Client } from "../../../../vsphere/index.ts";
import { encrypts } from "../../../../vsphere/vm/encryption.ts";
import { pick } from "../../edit/pairing.ts";
import type { Planning } from "../../edit/planning.ts";
import type { View } from "../../part.ts";
import type { diskBlock } from "../disks/fields.ts";
import { pairDisks } from "../disks/fields.ts";
import type { placementFields } from "./fields.ts";

type PolicyPlanning = Planning<View<typeof placementFields, { disk: typeof diskBlock }>>;

/** A VM's files and disks are encrypted or decrypted only while it is off. */
export async function planEncryption({ config, prior, restarts, offline }: PolicyPlanning, vc: Client): Promise<void> {
  if (!prior || prior.power_state === "off") return;
  const compare = async (path: Path, wanted: string | null | Unknown, stored: string | null): Promise<void> => {
    if (!wanted || wanted === stored) return;
    if (!isKnown(wanted) || offline) restarts.add(path, UNKNOWN);
    else if ((await encrypts(vc, wanted)) !== (await encrypts(vc, stored))) restarts.add(path, wanted);
  };
  await compare(["storage_policy_id"], config.storage_policy_id, prior.storage_policy_id);
  const disks = isKnown(config.disk) ? config.disk : [];
  for (const [index, stored] of pick(prior.disk, pairDisks(disks, prior.disk, prior)).entries()) {
    const wanted = disks[index]?.storage_policy_id ?? null;
    if (stored) await compare(["disk", index, "storage_policy_id"], wanted, stored.storage_policy_id);
  }
}
