import { bool, int, oneOf } from "../../../../schema/attributes.ts";
import { isKnown } from "../../../../schema/value.ts";
import { toleratingOdd } from "../../edit/odd-values.ts";
import { AN_ALLOCATION, settings, vm } from "./setting.ts";
import { inVmxAs } from "./vmx-keys.ts";

export const memoryFields = {
  memory: toleratingOdd(
    (size) => size === 0,
    int({
      doc: "Memory in MiB; 1024 on a blank VM. A change restarts the VM unless it is an increase that hot-add, already on, can make.",
      change: "may restart",
      inherited: true,
      min: 4,
      check: (size) => (size % 4 === 0 ? undefined : `must be a multiple of 4, not ${size}`),
      api: vm("hardware.memoryMB", "memoryMB"),
    }),
  ),
  memory_hot_add_enabled: inVmxAs(
    "mem.hotadd",
    bool({
      doc: "Allows memory to be added while the VM runs.",
      default: false,
      change: "restart",
      api: vm("memoryHotAddEnabled"),
    }),
  ),
  memory_reservation_locked_to_max: bool({
    doc: "Keeps all of the VM's memory reserved, whatever its size.",
    ...AN_ALLOCATION,
    default: false,
    api: vm("memoryReservationLockedToMax"),
  }),
  swap_placement_policy: oneOf(["inherit", "vmDirectory", "hostLocal"], {
    doc: "Where the swap file goes.",
    privilegesIf: { "it is edited, or differs from the source's": ["VirtualMachine.Config.SwapPlacement"] },
    default: "inherit",
    change: "restart",
    api: vm("swapPlacement"),
  }),
};

export const memory = settings({
  topic: "Memory",
  fields: memoryFields,
  plan({ planned: { memory: size }, prior, notes, restarts }) {
    if (!prior || size === prior.memory) return;
    const growth = isKnown(size) ? (size ?? 0) - (prior.memory ?? 0) : 0;
    const { limit = Number.POSITIVE_INFINITY, step = 1 } = notes.hotAdd ?? {};
    const hot =
      prior.memory_hot_add_enabled && growth > 0 && growth % step === 0 && (prior.memory ?? 0) + growth <= limit;
    if (!hot) restarts.add(["memory"], size);
  },
  note({ config }, notes) {
    const { hotPlugMemoryLimit: limit, hotPlugMemoryIncrementSize: step } = config;
    notes.hotAdd = config.memoryHotAddEnabled && limit ? { limit, step: step || 1 } : undefined;
  },
});
