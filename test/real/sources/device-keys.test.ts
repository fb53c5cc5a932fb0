import { expect, test } from "vitest";
import { InProcessDriver } from "../../support/driver.ts";
import { inspect } from "../../support/machines.ts";
import { startSandbox } from "../../support/sandbox.ts";
import { disk } from "../../support/vm-configs.ts";

test("keys follow the slot, and a disk is not mistaken for the one whose key it has", async ({ onTestFinished }) => {
  const sandbox = await startSandbox({ awkward: true });
  onTestFinished(() => sandbox.stop());
  const { pool, datastore, template, networks } = await sandbox.ids();
  const devicesOf = async (name) =>
    (await sandbox.vm(name)).config.hardware.device.map(({ key, deviceInfo }) => `${key} ${deviceInfo.label.trim()}`);
  const stock = await devicesOf("template");
  expect(stock).toEqual([
    ...["100 PCI controller 0", "200 IDE 0", "201 IDE 1", "300 PS2 controller 0", "400 SIO controller 0"],
    ...["500 Video card", "600 Keyboard", "700 Pointing device", "1000 SCSI controller 0", "2000 Hard disk 1"],
    ...["4000 Network adapter 1", "12000 VMCI device"],
  ]);

  const driver = new InProcessDriver(sandbox);
  const vm = {
    name: "keyed",
    resource_pool_id: pool,
    datastore_id: datastore,
    clone: [{ template_uuid: template }],
    network_interface: networks.slice(0, 2).map((network_id) => ({ network_id })),
    cdrom: [{ client_device: true }],
    sata_controller_count: 1,
    nvme_controller_count: 1,
  };
  const others = ["sata", "nvme"].map((kind) => disk(0, 1, { label: kind, controller_type: kind }));
  const settle = async (...disks) => {
    const wanted = { ...vm, disk: [disk(0, 1), ...disks, ...others] };
    expect((await driver.plan(wanted)).errors).toEqual([]);
    expect((await driver.apply()).errors).toEqual([]);
    expect((await driver.plan(wanted)).action).toBe("no-op");
    return Object.fromEntries((await inspect(sandbox, "keyed")).disks.map((it) => [it.key, it]));
  };
  const first = await settle(disk(1, 2), disk(2, 3));
  expect((await devicesOf("keyed")).filter((it) => !stock.includes(it))).toEqual([
    ...["2001 Hard disk 2", "2002 Hard disk 3", "3000 CD/DVD drive 1", "4001 Network adapter 2"],
    ...["15000 SATA controller 0", "16000 Hard disk 4", "31000 NVME controller 0", "32000 Hard disk 5"],
  ]);
  const swapped = await settle(disk(1, 2, { unit_number: 2 }), disk(2, 3, { unit_number: 1 }));
  expect([swapped[2001].uuid, swapped[2002].uuid]).toEqual([first[2002].uuid, first[2001].uuid]);
  await settle(disk(1, 2, { unit_number: 2 }));
  const refilled = await settle(disk(1, 2, { unit_number: 2 }), disk(3, 4, { unit_number: 1 }));
  expect([refilled[2001].size, refilled[2002].uuid]).toEqual([4, first[2001].uuid]);
});
