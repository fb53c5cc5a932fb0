import { parseArgs } from "node:util";
import { clientSettings } from "../provider-settings.ts";
import { type FoundVm, searchVms } from "../resources/vm/read/search.ts";
import { Client } from "../vsphere/index.ts";
import { printable } from "./ovf/summary.ts";

const HELP = `Usage: holdfast import [options] PATH

Prints an import block for each VM under PATH: a folder, datacenter, cluster, host, pool or vApp, such as
/dc1/vm/web. It only reads, and connects with the provider's VSPHERE_* variables. To adopt the VMs:

  holdfast import /dc1/vm/web > imports.tf
  terraform plan -generate-config-out=vms.tf

Options:
  --tag TAG           Only VMs with this tag: an id, a name or category/name. May be repeated
  --cluster CLUSTER   Only VMs in this cluster
  --name-regex REGEX  Only VMs whose name matches
  -h, --help          Show this help`;

const OPTIONS = {
  tag: { type: "string", multiple: true },
  cluster: { type: "string" },
  "name-regex": { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

export async function importBlocks(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const [folder] = positionals;
  if (!folder?.startsWith("/") || positionals.length > 1) throw new Error(`give one absolute path.\n\n${HELP}`);

  const vc = new Client(clientSettings({}, process.env));
  const { tag: tags = null, cluster = null, "name-regex": name_regex = null } = values;
  const { vms, unreadable } = await searchVms(vc, { folder, tags, cluster, name_regex }).finally(() => vc.close());
  for (const path of unreadable) console.error(`Left out ${printable(path)}, which reports no configuration.`);
  if (vms.length === 0) throw new Error(`no VM under ${folder} matches. Templates are left out.`);
  console.log(blocksFor(vms));
  return 0;
}

/** The id is the managed object id, which unlike a UUID or a name is unique. */
export function blocksFor(vms: Pick<FoundVm, "name" | "path" | "moid">[]): string {
  const taken = new Set<string>();
  const blocks = vms.map(({ name, path, moid }) => {
    const stem =
      name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .replace(/^_|_$/g, "")
        .replace(/^(?=\d)/, "vm_") || "vm";
    let label = stem;
    for (let count = 2; taken.has(label); count++) label = `${stem}_${count}`;
    taken.add(label);
    return `# ${printable(path)}\nimport {\n  to = vsphere_virtual_machine.${label}\n  id = ${JSON.stringify(moid)}\n}`;
  });
  return blocks.join("\n\n");
}
