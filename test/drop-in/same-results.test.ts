// Results in which the differential test once told the two providers apart. These need no build of the incumbent.
import { expect, test } from "vitest";
import { useSite } from "../real/sources/site.ts";
import { writeOva } from "../support/appliance.ts";
import { startProvider } from "../support/driver.ts";
import { scratchDirectory } from "../support/processes.ts";

const site = useSite();
const make = async (type, config) => (await site.settle(config, site.driver(`vsphere_${type}`))).state();

test("a clone gets a setting that is turned off, though its source does not report that setting", async () => {
  await site.settle(site.vm("quiet", { run_tools_scripts_after_resume: false, sync_time_with_host: false }));
  const { tools } = (await site.sandbox.vm("quiet")).config;
  expect(tools).toMatchObject({ afterResume: false, syncTimeWithHostAllowed: false, afterPowerOn: true });
});

test("a library's appliance takes its format from the blocks on its disks' slots, not from a new disk's", async () => {
  await site.sandbox.govc("library.create", "images");
  const file = await writeOva(scratchDirectory(), { disks: [{ capacity: 1 }, { capacity: 1 }] });
  const template_uuid = (
    await make("content_library_item", {
      name: "two",
      file_url: file,
      library_id: JSON.parse(await site.sandbox.govc("library.info", "-json", "images"))[0].id,
    })
  ).id;
  const disk = [
    { label: "a", size: 1 },
    { label: "b", size: 1, unit_number: 1 },
    { label: "new", size: 1, controller_type: "nvme", thin_provisioned: false },
  ];
  const driver = await site.settle(site.vm("mixed", { clone: [{ template_uuid }], disk, nvme_controller_count: 1 }));
  expect(driver.state().disk.map(({ provisioning }) => provisioning)).toEqual(["thin", "thin", "lazy"]);
});

test("a port group's computed policy has a key for each rate and list", async () => {
  const group = { name: "plain", host_system_id: site.hosts[0], virtual_switch_name: "vSwitch0" };
  const { computed_policy } = await make("host_port_group", group);
  expect(computed_policy).toMatchObject({ shaping_burst_size: "0", "standby_nics.#": "0" });
});

test("numbers that the server does not have are 0", async () => {
  const cluster = await make("compute_cluster", { name: "plain", datacenter_id: await site.find("/DC0") });
  expect(cluster.vsan_dit_rekey_interval).toBe(0);
});

test("the data source gives a disk's unit on its own controller, by bus and unit", async () => {
  const disk = [
    { label: "a", size: 1 },
    { label: "b", size: 2, unit_number: 7 },
    { label: "c", size: 3, controller_type: "nvme", unit_number: 1 },
  ];
  const { id } = (await site.settle(site.vm("spread", { disk, nvme_controller_count: 1 }))).state();
  const provider = await startProvider(site.sandbox);
  const { state } = await provider
    .readDataSource("vsphere_virtual_machine", { uuid: id })
    .finally(() => provider.close());
  expect(state.disks.map((it) => [it.size, it.unit_number, it.slot])).toEqual([
    [1, 0, "0:0"],
    [3, 1, "0:1"],
    [2, 8, "0:8"],
  ]);
});

test("a guest cannot connect a new network interface by itself", async () => {
  const network_interface = (await site.sandbox.ids()).networks.map((network_id) => ({ network_id }));
  await site.settle(site.vm("wired", { network_interface }));
  const { device } = (await site.sandbox.vm("wired")).config.hardware;
  expect(device.findLast((it) => it.macAddress).connectable.allowGuestControl).toBe(false);
});

test("a library without a login holds an empty user and password", async () => {
  const storage_backing = [(await site.sandbox.ids()).datastore];
  const { publication } = await make("content_library", {
    name: "open",
    storage_backing,
    publication: [{ published: true }],
  });
  expect(publication[0]).toMatchObject({ username: "", password: "" });
});
