// A VM of each source lives its whole life on the awkward profile, where LocalDS_0 is vSAN, LocalDS_1 NFS and LocalDS_2 VMFS.
import { expect, test } from "vitest";
import { sourceScenarios } from "../../faults/vm-scenarios.ts";
import { converge, expectSettled, MARK } from "../../support/lab.ts";
import { customizedClone, disk, nics } from "../../support/vm-configs.ts";
import { useSite } from "./site.ts";

const site = useSite({ awkward: true });
const creations = Object.keys(sourceScenarios).filter((title) => title.startsWith("create "));

test.for(creations)("%s, then edit, restart, migrate, import and destroy it", async (title) => {
  const name = `life-${creations.indexOf(title)}`;
  const { wanted: born, check } = await sourceScenarios[title](site, name);
  const filesOn = (datastore) => site.sandbox.files(datastore);
  const everything = () => Promise.all([site.sandbox.vms(), site.diskFiles(), filesOn("LocalDS_2")]);
  const before = await everything();
  let [wanted, driver] = [born, await site.settle(born)];
  const first = await site.inspect(name);
  await check(first);

  /** Resolves to the same VM afterwards, and what was done to its power. */
  async function edit(changes) {
    const { length } = await site.sandbox.powerHistory(name);
    wanted = { ...wanted, ...changes };
    await site.settle(wanted, driver);
    const vm = await site.inspect(name);
    expect([vm.moid, vm.disks[0].uuid, vm.extraConfig[MARK]]).toEqual([first.moid, first.disks[0].uuid, undefined]);
    return { ...vm, cycled: (await site.sandbox.powerHistory(name)).slice(length) };
  }

  const grown = await edit({ disk: [disk(0, 1), disk(1, 3), disk(2, 1)], network_interface: nics(site, 3) });
  expect(grown).toMatchObject({ cycled: [], disks: [{}, { size: 3, uuid: first.disks[1].uuid }, { key: 2002 }] });

  const thinned = await edit({
    disk: [disk(0, 1), disk(2, 1)],
    network_interface: wanted.network_interface.toSpliced(1, 1),
    cloud_init: [{ user_data: "live" }],
  });
  expect(thinned).toMatchObject({ disks: grown.disks.toSpliced(1, 1), nics: grown.nics.toSpliced(1, 1) });

  // The new disk gets the key of the one that was removed.
  const restarted = await edit({ num_cpus: 2, disk: [...wanted.disk, disk(3, 4, { unit_number: 1 })] });
  expect(restarted).toMatchObject({
    cpus: 2,
    cycled: ["shutdown", "powerOn"],
    disks: [{}, { key: 2001, size: 4 }, {}],
  });
  expect(restarted.extraConfig["guestinfo.userdata"]).toBe(btoa("live"));

  for (const datastore of ["LocalDS_1", "LocalDS_2", "LocalDS_0"]) {
    const current = (await site.inspect(name)).host;
    const host = site.hosts.find((it) => it !== current);
    const moved = await edit({ datastore_id: await site.find(`/DC0/datastore/${datastore}`), host_system_id: host });
    expect(moved).toMatchObject({ host, datastore, cycled: [] });
    expect(moved.disks.filter(({ file }) => !file.startsWith(`[${datastore}]`))).toEqual([]);
  }

  const settled = await site.inspect(name);
  driver = site.driver();
  await converge(driver, wanted, { importId: `/DC0/vm/${name}` });
  await expectSettled(driver, wanted);
  expect(await site.inspect(name)).toEqual(settled);

  await converge(driver, null);
  expect(await everything()).toEqual(before);
});

test.for(creations)("%s, and escape its name once", async (title) => {
  const name = `web%2f${creations.indexOf(title)}`;
  const driver = await site.settle((await sourceScenarios[title](site, name)).wanted);
  expect(await site.find(`/DC0/vm/${name}`)).toBe(driver.state().moid);
});

test("a guest is customized, and customized again with a second card", async () => {
  const vm = site.vm("customized", { power_state: null, clone: customizedClone(site, "192.0.2.21") });
  const driver = await site.settle(vm);
  expect((await site.inspect("customized")).address).toBe("192.0.2.21");
  const clone = customizedClone(site, "192.0.2.22");
  clone[0].customize[0].network_interface.push({ ipv4_address: "198.51.100.2", ipv4_netmask: 24 });
  await site.settle({ ...vm, clone, network_interface: nics(site, 2), on_customize_change: "recustomize" }, driver);
  const { net } = (await site.sandbox.vm("customized")).guest;
  expect(net.map(({ ipAddress }) => ipAddress[0])).toEqual(["192.0.2.22", "198.51.100.2"]);
  expect(driver.state().default_ip_address).toBe("192.0.2.22");
});
