import { expect, test } from "vitest";
import { liveDisks } from "../../../../vsphere/vm/disks.ts";
import { observeDisks, takeOverDisks } from "./observe.ts";

const backing = (type, more) => ({
  _type: `VirtualDisk${type}BackingInfo`,
  fileName: "[ds] web/a.vmdk",
  uuid: "u",
  ...more,
});

function vmWith(disk) {
  const controller = { _type: "ParaVirtualSCSIController", key: 1000, busNumber: 0 };
  const device = {
    _type: "VirtualDisk",
    key: 2000,
    controllerKey: 1000,
    unitNumber: 0,
    capacityInKB: 2 ** 21,
    ...disk,
  };
  return liveDisks({ files: { vmPathName: "[ds] web/web.vmx" }, hardware: { device: [controller, device] } });
}

test.each([
  ["a raw device mapping", { backing: backing("RawDiskMappingVer1") }, "lazy"],
  ["a sparse file", { backing: backing("SparseVer2") }, "thin"],
  ["a file with neither flag, and no size in bytes", { backing: backing("FlatVer2"), capacityInBytes: 0 }, "lazy"],
  [
    "a snapshot's delta",
    { backing: backing("SeSparse", { parent: backing("FlatVer2", { eagerlyScrub: true }) }) },
    "eager",
  ],
])("%s is read", async (_, disk, provisioning) => {
  const stored = { label: "a", uuid: "u", controller_type: "scsi", unit_number: 0 };
  expect(await observeDisks(null, [stored], vmWith(disk))).toMatchObject([{ size: 2, provisioning }]);
});

test("a disk on a unit past 15 is not mistaken for one on the next controller", async () => {
  const live = vmWith({ backing: backing("FlatVer2"), unitNumber: 16 });
  expect(takeOverDisks(live, () => "a")).toMatchObject([{ slot: "0:16", unit_number: 0 }]);
  expect(await observeDisks(null, [{ label: "a", size: 2, controller_type: "scsi", unit_number: 15 }], live)).toEqual(
    [],
  );
});
