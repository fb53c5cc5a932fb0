import { Dice } from "./dice.ts";
import { Draft } from "./draft.ts";
import { compute } from "./kinds/compute.ts";
import { content } from "./kinds/content.ts";
import { inventory } from "./kinds/inventory.ts";
import { network } from "./kinds/network.ts";
import { storage } from "./kinds/storage.ts";
import { supervisor } from "./kinds/supervisor.ts";
import { vms } from "./kinds/vm.ts";

const OTHERS = { ...inventory, ...compute, ...network, ...storage, ...content, ...supervisor };
/** The incumbent sleeps for ten seconds in each edit of a VM. */
const EDITED = { vm: 0.2, other: 0.5 };

/** Odd seeds are VMs, and even ones the other types. Each half takes its kinds in turn. */
export function configurationOf(seed) {
  const isVm = seed % 2 === 1;
  const kinds = Object.entries(isVm ? vms : OTHERS);
  const [kind, generate] = kinds[Math.floor(seed / 2) % kinds.length];
  const edited = new Dice(String(seed)).chance("edited", isVm ? EDITED.vm : EDITED.other);
  const drafted = (edit) => {
    const draft = Object.assign(new Draft(seed, edit), { edited });
    generate(draft);
    // Through JSON, to drop what is undefined.
    return { setup: draft.setup, blocks: JSON.parse(JSON.stringify(draft.blocks)) };
  };
  return { seed, kind, ...drafted(false), edit: edited ? drafted(true).blocks : undefined };
}

/** The body of each resource and data source, by address. */
export function bodiesOf(blocks) {
  const entries = Object.entries(blocks).flatMap(([mode, types]) =>
    Object.entries(types).flatMap(([type, named]) =>
      Object.entries(named).map(([name, body]) => [`${mode === "data" ? "data." : ""}${type}.${name}`, body]),
    ),
  );
  return Object.fromEntries(entries);
}
