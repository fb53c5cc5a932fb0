// One sandbox and one provider for all arguments, and what the samples refer to.
import { afterAll } from "vitest";
import { moRef } from "../../../src/vsphere/index.ts";
import { applianceFiles, archiveOf, serveFiles, writeFiles, writeOva } from "../../support/appliance.ts";
import { startLab } from "../../support/lab.ts";
import { scratchDirectory } from "../../support/processes.ts";
import { startOperator } from "../operator.ts";

export const lab = await startLab({ apiVersion: "9.1.0.0" });
export const { sandbox, datastores, networks, hosts } = lab;
export const operator = await startOperator(sandbox);
export const { provider } = operator;

const govc = (command, ...more) => sandbox.govc(...command.split(" "), ...more);
const { content } = await lab.other.about();
const find = (path) => lab.other.call("FindByInventoryPath", content.searchIndex, { inventoryPath: `/DC0${path}` });
const idOf = async (path) => (await find(path)).value;
const each = (names, make) => Promise.all(names.map(make));

await sandbox.addHostDevices();
await govc("object.mv /DC0/datastore/LocalDS_2 /DC0/datastore/DC0_POD0");
await govc("pool.create /DC0/host/DC0_C0/Resources/inner");
await govc("folder.create /DC0/vm/red /DC0/vm/blue");
await govc("library.create images");

export const datacenter = await idOf("");
export const pod = await idOf("/datastore/DC0_POD0");
export const pools = [await idOf("/host/DC0_C0/Resources/inner"), lab.placement.resource_pool_id];
export const tags = await each(["red", "blue"], (name) => lab.makeTag(name));
export const attribute = (await govc("fields.add owner")).trim();
export const policies = ["aa6d5a82-1c88-45da-85d3-3d74b91a5bad", "f4e5bade-15a2-4805-bf8e-52318c4ce443"];
export const luns = await each(["naa.1", "naa.2"], (name) => sandbox.control("addSharedDisk", name).then(() => name));
export const looseDisks = await each(["red.vmdk", "blue.vmdk"], (path) => lab.makeDisk(path).then(() => path));
export const datastoreName = (id) => `LocalDS_${datastores.indexOf(id)}`;

async function libraryItem(name, files, ...flags) {
  await govc(`library.import -n ${name}`, ...flags, "images", writeFiles(scratchDirectory(), files));
  return JSON.parse(await govc(`library.info -json /images/${name}`))[0].id;
}

export const isoItems = await each(["red", "blue"], (name) => libraryItem(name, { [`${name}.iso`]: name }, "-t=iso"));
for (const datastore of datastores.map(datastoreName))
  for (const name of ["red.iso", "blue.iso"])
    await govc(`datastore.upload -ds ${datastore}`, import.meta.filename, name);

/** Two appliances, which their guest ids tell apart. */
export const applianceGuests = ["ubuntu64Guest", "rhel8_64Guest"];
const specs = applianceGuests.map((guestId) => ({ guestId, networks: ["Front", "Back"] }));
export const ovaPaths = await each(specs, (spec) => writeOva(scratchDirectory(), spec));
export const ovas = await each(specs, (spec) => archiveOf(applianceFiles(spec)));
const web = await serveFiles({ "0.ova": ovas[0], "1.ova": ovas[1] });
export const ovaUrls = [web.url("0.ova"), web.url("1.ova")];
export const applianceItem = await libraryItem("appliance", applianceFiles());

await govc("vm.create -on=false -g windows2019srv_64Guest -disk 1GB windows");
export const windows = (await lab.inspect("windows")).uuid;

// A running VM with 2 CPUs at its snapshot "early", 3 at "late", and 4 now.
await govc("vm.clone -on=false -vm template parent");
const parentVm = await lab.inspect("parent");
for (const [index, name] of ["early", "late", undefined].entries()) {
  await lab.reconfigure(parentVm, { numCPUs: index + 2 });
  if (name) await lab.other.task("CreateSnapshot_Task", lab.ref(parentVm), { name, memory: false, quiesce: false });
}
await lab.other.task("PowerOnVM_Task", moRef("VirtualMachine", parentVm.moid));
export const parent = parentVm.uuid;

/** Stored customization specifications, each of which gives the guest its own name. */
export const storedSpecs = await each(["red", "blue"], async (name) => {
  const hostName = { _type: "CustomizationFixedName", name };
  const spec = {
    identity: { _type: "CustomizationLinuxPrep", hostName, domain: "example.test" },
    globalIPSettings: {},
    nicSettingMap: [{ adapter: { ip: { _type: "CustomizationDhcpIpGenerator" } } }],
  };
  const item = { info: { name, description: "", type: "Linux" }, spec };
  await lab.other.call("CreateCustomizationSpec", content.customizationSpecManager, { item });
  return name;
});

afterAll(() => Promise.all([web.close(), provider.close().then(lab.stop)]));
