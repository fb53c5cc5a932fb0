import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SandboxProcess } from "../../src/cli/sandbox-process.ts";
import { createServer } from "../../src/provider.ts";
import type { ObjectValue } from "../../src/schema/value.ts";
import { Client, moRef } from "../../src/vsphere/index.ts";
import { attachTags } from "../../src/vsphere/tags.ts";

const AT_ONCE = 20;

interface Instance {
  index_key?: number;
  attributes: ObjectValue;
  private?: string;
}

export interface StateFile {
  resources: { mode: string; type: string; instances: Instance[] }[];
}

export function clientOf({ server, user, password, certificate }: SandboxProcess): Client {
  return new Client({ server, user, password, caCertificate: certificate });
}

export async function createTag(vc: Client): Promise<string> {
  const create = (kind: string, spec: object): Promise<string> =>
    vc.rest.post<string>(`/rest/com/vmware/cis/tagging/${kind}`, {
      create_spec: { name: "bench", description: "", ...spec },
    });
  return create("tag", { category_id: await create("category", { cardinality: "MULTIPLE", associable_types: [] }) });
}

/** Clones, each with two disks, two distributed cards and one tag. */
export function configuration(name: string, count: number, tag: string): string {
  const prelude = readFileSync(new URL("../../test/incumbent/cases/prelude.tf", import.meta.url), "utf8");
  const cards = [0, 1].map((n) => `network_interface { network_id = data.vsphere_network.net[${n}].id }`);
  const disks = [0, 1].map((n) => `disk {\n label = "disk${n}"\n size = 1\n unit_number = ${n}\n}`);
  return `${prelude}
resource "vsphere_virtual_machine" "vm" {
  count            = ${count}
  name             = "${name}-\${count.index}"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  guest_id         = "ubuntu64Guest"
  num_cpus         = 2
  memory           = 1024
  tags             = ["${tag}"]
  clone { template_uuid = data.vsphere_virtual_machine.template.id }
  ${[...cards, ...disks].join("\n")}
}
`;
}

export function newDirectory(scratch: string, hcl: string, state?: StateFile): string {
  const directory = mkdtempSync(join(scratch, "run-"));
  writeFileSync(join(directory, "main.tf"), hcl);
  if (state) writeFileSync(join(directory, "terraform.tfstate"), JSON.stringify(state));
  return directory;
}

export function vmsIn({ resources }: StateFile): Instance[] {
  return resources.find(({ mode }) => mode === "managed")?.instances ?? [];
}

export function withVms(state: StateFile, instances: Instance[]): StateFile {
  return { ...state, resources: state.resources.map((it) => (it.mode === "managed" ? { ...it, instances } : it)) };
}

/** Copies a state's first VM until there are `count`. An apply would spend most of its time writing state. */
export async function grow(state: StateFile, count: number, sandbox: SandboxProcess): Promise<StateFile> {
  const vms = [...vmsIn(state)];
  const [first] = vms as [Instance];
  const vc = clientOf(sandbox);
  const provider = createServer(() => {});
  const { server, user, password, certificate } = sandbox;
  await provider.configure({ vsphere_server: server, user, password, ca_certificate: certificate });
  const source = moRef("VirtualMachine", String(first.attributes.moid));
  const folder = (await vc.read("VirtualMachine", source.value, ["parent"]))?.parent ?? source;

  const copy = async (index: number): Promise<Instance> => {
    const name = String(first.attributes.name).replace(/\d+$/, String(index));
    const ref = await vc.task("CloneVM_Task", source, {
      folder,
      name,
      spec: { location: {}, template: false, powerOn: true },
    });
    await attachTags(vc, ref, first.attributes.tags as string[]);
    const id = (await vc.read("VirtualMachine", ref.value, ["config.uuid"]))?.["config.uuid"] ?? "";
    const stored = {
      state: { ...first.attributes, id, moid: ref.value },
      private: Buffer.from(first.private ?? "", "base64"),
    };
    const read = await provider.refresh("vsphere_virtual_machine", stored);
    return {
      ...first,
      index_key: index,
      attributes: read.state ?? {},
      private: Buffer.from(read.private).toString("base64"),
    };
  };
  while (vms.length < count) {
    const next = Array.from({ length: Math.min(AT_ONCE, count - vms.length) }, (_, i) => copy(vms.length + i));
    vms.push(...(await Promise.all(next)));
  }
  await Promise.all([vc.close(), provider.close()]);
  return withVms(state, vms);
}
