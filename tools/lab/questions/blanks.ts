/** Questions that a VM without a guest can settle. */
import assert from "node:assert/strict";
import { markOption } from "../../../src/resources/vm/apply/mark.ts";
import type * as vim from "../../../src/vsphere/generated/vim.ts";
import { isA } from "../../../src/vsphere/index.ts";
import { liveCards } from "../../../src/vsphere/vm/cards.ts";
import { extraConfigValue } from "../../../src/vsphere/vm/configuration.ts";
import type { Bench, ScratchVm } from "./bench.ts";
import { type Answer, isAccepted, newCard, newDisk, type Question } from "./question.ts";

async function diskOf(vm: ScratchVm): Promise<vim.VirtualDisk> {
  const disk = (await vm.read()).devices.find((device) => isA(device, "VirtualDisk"));
  assert(disk, "The VM has no disk.");
  return disk;
}

async function storesIo(
  bench: Bench,
  wanted: vim.StorageIOAllocationInfo,
  isStored: (found: vim.StorageIOAllocationInfo) => boolean,
): Promise<Answer> {
  const vm = await bench.blank(newDisk(-1, 0));
  const disk = await diskOf(vm);
  const edit = (device: vim.VirtualDisk): Promise<unknown> =>
    vm.reconfigure({ deviceChange: [{ operation: "edit", device: { ...device, _type: "VirtualDisk" } }] });
  const storageIOAllocation = { ...disk.storageIOAllocation, ...wanted };
  const answer = await isAccepted(edit({ ...disk, storageIOAllocation }), () => edit(disk));
  return { ...answer, yes: answer.yes && isStored((await diskOf(vm)).storageIOAllocation ?? {}) };
}

async function isLive(vm: ScratchVm, spec: vim.VirtualMachineConfigSpec): Promise<Answer> {
  await vm.start();
  return isAccepted(vm.reconfigure(spec), () => vm.stop().then(() => vm.reconfigure(spec)));
}

export const blankQuestions: Question[] = [
  {
    text: "Are a disk's I/O shares stored?",
    ask: (bench) =>
      storesIo(bench, { shares: { level: "custom", shares: 1234 } }, ({ shares }) => shares?.shares === 1234),
  },
  {
    text: "Is a disk's I/O reservation stored?",
    ask: (bench) => storesIo(bench, { reservation: 10 }, ({ reservation }) => reservation === 10),
  },
  {
    text: "Does a disk that was asked for as thick read back as thick?",
    async ask(bench) {
      const { backing } = await diskOf(await bench.blank(newDisk(-1, 0, false)));
      return { yes: isA(backing, "VirtualDiskFlatVer2BackingInfo") && !backing.thinProvisioned };
    },
  },
  {
    text: "Does a running VM accept Holdfast's mark among its advanced settings?",
    ask: async (bench) => isLive(await bench.blank(), { extraConfig: markOption("lab") }),
  },
  {
    text: "Does a running VM accept other advanced settings?",
    ask: async (bench) =>
      isLive(await bench.blank(), { extraConfig: [{ key: "isolation.tools.copy.disable", value: "TRUE" }] }),
  },
  {
    text: "Does a running VM accept another MAC address?",
    async ask(bench) {
      const added = await newCard(bench, -10);
      // It is never connected, so the address meets no other.
      const connectable = { startConnected: false, allowGuestControl: false, connected: false };
      const vm = await bench.blank({ ...added, device: { ...added.device, connectable } });
      const [card] = liveCards((await vm.read()).devices);
      const device = { ...card, addressType: "manual", macAddress: "02:00:00:00:00:01" };
      return isLive(vm, { deviceChange: [{ operation: "edit", device } as vim.VirtualDeviceConfigSpec] });
    },
  },
  {
    text: "Does a guestinfo key that is written while the VM runs outlast a power-off?",
    async ask(bench) {
      const [vm, key] = [await bench.blank(), "guestinfo.holdfast"];
      await vm.reconfigure({ extraConfig: [{ key, value: "before" }] });
      await vm.start();
      await vm.reconfigure({ extraConfig: [{ key, value: "after" }] });
      await vm.stop();
      // vCenter's copy of the settings may lag until the next start.
      await vm.start();
      return { yes: extraConfigValue((await vm.read()).config, key) === "after" };
    },
  },
  {
    text: "Does a reconfiguration pass with the changeVersion that was read just after a power-off?",
    async ask(bench) {
      const vm = await bench.blank();
      await vm.start();
      await vm.stop();
      const { changeVersion } = (await vm.read()).config;
      return isAccepted(vm.reconfigure({ memoryMB: 512, changeVersion }), () => vm.reconfigure({ memoryMB: 512 }));
    },
  },
  {
    text: "Does a template's reconfiguration pass with a changeVersion?",
    async ask(bench) {
      const vm = await bench.blank();
      await vm.markAsTemplate();
      const { changeVersion } = (await vm.read()).config;
      return isAccepted(vm.reconfigure({ annotation: "Scratch", changeVersion }), () =>
        vm.reconfigure({ annotation: "Scratch" }),
      );
    },
  },
  {
    text: "Does a VM whose serial port writes to a file start a second time without a question?",
    async ask(bench) {
      const vm = await bench.blank();
      const fileName = (await vm.read()).config.files.vmPathName?.replace(/[^/]*$/, "serial.log") ?? "";
      const connectable = { startConnected: true, allowGuestControl: true, connected: false };
      const backing = { _type: "VirtualSerialPortFileBackingInfo", fileName } as const;
      const device = { _type: "VirtualSerialPort", key: -3, yieldOnPoll: true, backing, connectable } as const;
      await vm.reconfigure({ deviceChange: [{ operation: "add", device }] });
      await vm.start();
      await vm.stop();
      return { yes: !(await vm.start()) };
    },
  },
];
