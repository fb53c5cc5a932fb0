// What every sandbox of a run starts with. Configurations refer to it by the names of `names.ts`.
import { applianceFiles, writeFiles, writeOva } from "../support/appliance.ts";

const CLUSTER = "/DC0/host/DC0_C0";
const each = (count, name) => Array.from({ length: count }, (_, index) => `«${name}${index}»`);
const vm = (name) => ({ name, moid: `«/DC0/vm/${name}»`, uuid: `«/DC0/vm/${name} uuid»` });

export const site = {
  datacenter: "«/DC0»",
  cluster: `«${CLUSTER}»`,
  pool: `«${CLUSTER}/Resources»`,
  childPool: `«${CLUSTER}/Resources/child»`,
  hosts: each(3, `${CLUSTER}/DC0_C0_H`),
  datastores: each(2, "/DC0/datastore/LocalDS_"),
  pod: "«/DC0/datastore/DC0_POD0»",
  networks: [...each(3, "/DC0/network/DC0_DVPG"), "«/DC0/network/VM Network»"],
  folders: ["team", "team/web & db"],
  tags: each(3, "tag use/tag"),
  attributes: each(2, "attribute field"),
  policy: "«policy vSAN Default Storage Policy»",
  library: "«library images»",
  item: (name) => `«item images/${name}»`,
  /** The sandbox's own host:port, and the origin of a server that has the files below. */
  server: "«server»",
  downloads: "«downloads»",
  vm,
};

export const APPLIANCE = { networks: ["Front", "Back end"], disks: [{ capacity: 1 }, { capacity: 2 }] };

export async function writeSiteFiles(directory) {
  await writeOva(directory, APPLIANCE);
  writeFiles(directory, { ...applianceFiles(APPLIANCE), "tools.iso": "a disc", "notes.txt": "some text" });
}

const SETUP = `
  folder.create /DC0/vm/team|/DC0/vm/team/web & db|/DC0/host/team|/DC0/datastore/team|/DC0/network/team
  pool.create ${CLUSTER}/Resources/child
  object.mv /DC0/datastore/LocalDS_2|/DC0/datastore/DC0_POD0
  tags.category.create -m|use
  tags.create -c=use|tag0
  tags.create -c=use|tag1
  tags.create -c=use|tag2
  fields.add field0
  fields.add field1
  datastore.upload tools.iso|tools.iso
  vm.create -on=false|-g=rhel9_64Guest|-c=2|-m=2048|-firmware=efi|-disk=1GB|-disk.controller=lsilogic-sas|-annotation=golden|golden
  vm.disk.create -vm=golden|-name=golden/data|-size=2GB|-thick
  vm.network.add -vm=golden|-net=DC0_DVPG1|-net.adapter=vmxnet3
  vm.create -on=false|-g=debian11_64Guest|-disk=2GB|-disk.controller=pvscsi|-net.adapter=vmxnet3|base
  snapshot.create -vm=base|first
  vm.create -on=false|-g=windows2019srv_64Guest|-disk=1GB|-disk.controller=pvscsi|-net.adapter=e1000e|windows
  vm.markastemplate windows
  vm.create -on=false|-g=ubuntu64Guest|-disk=1GB|-disk.controller=pvscsi|-net.adapter=vmxnet3|linux
  library.create images
  library.import images|appliance.ovf
  library.clone -vm=linux|images|ubuntu`;

export const siteSetup = SETUP.trim()
  .split("\n")
  .map((line) => line.trim().replace(" ", "|").split("|"));
