import type { Attribute, Observed, Values } from "../../../schema/fields.ts";
import { fromApi, toApi } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { About } from "../../../vsphere/index.ts";
import { observedCount, sharesOf } from "../shares.ts";
import { allocationFields } from "./allocation.ts";
import { bootFields } from "./boot.ts";
import { cpuFields, NUMA_HARDWARE_VERSION } from "./cpu.ts";
import { extraConfigChanges, extraConfigFields, observeExtraConfig } from "./extra-config.ts";
import { generalFields, hardwareVersionOf } from "./general.ts";
import { memoryFields } from "./memory.ts";
import { singleClockSwitchFields, toolsFields } from "./tools.ts";

/** The arguments that are plain values in the VM's configuration. */
export const settingFields = {
  ...generalFields,
  ...cpuFields,
  ...memoryFields,
  ...allocationFields,
  ...bootFields,
  ...toolsFields,
  ...extraConfigFields,
};
type Settings = Values<typeof settingFields>;

export function settingFieldsOn(server: About): typeof settingFields {
  const separateSwitches = server.supports("ToolsConfigInfo", "syncTimeWithHostAllowed");
  return separateSwitches ? settingFields : { ...settingFields, ...singleClockSwitchFields };
}

export function observeSettings(
  config: vim.VirtualMachineConfigInfo,
  stored: Settings,
  server: About,
): Observed<typeof settingFields> {
  const live = fromApi(settingFieldsOn(server), config);
  return {
    ...live,
    hv_mode: live.hv_mode || (stored.hv_mode ?? ""),
    ept_rvi_mode: live.ept_rvi_mode || (stored.ept_rvi_mode ?? ""),
    // Servers take this flag, but do not report it.
    run_tools_scripts_before_guest_reboot: config.tools?.beforeGuestReboot,
    num_cores_per_numa_node:
      hardwareVersionOf(config) < NUMA_HARDWARE_VERSION ? undefined : live.num_cores_per_numa_node,
    // A locked reservation follows the memory size by itself.
    memory_reservation:
      live.memory_reservation_locked_to_max && !stored.memory_reservation ? undefined : live.memory_reservation,
    cpu_share_count: observedCount(config.cpuAllocation?.shares, stored.cpu_share_count),
    memory_share_count: observedCount(config.memoryAllocation?.shares, stored.memory_share_count),
    extra_config: observeExtraConfig(config, stored.extra_config),
  };
}

/** The settings that the plan changes and the VM does not have yet. With no VM yet, all that are set. */
export function settingsChanges(
  wanted: Settings,
  prior: Settings | null,
  config: vim.VirtualMachineConfigInfo | undefined,
  server: About,
): vim.VirtualMachineConfigSpec {
  const fields = settingFieldsOn(server);
  const live = config && (prior ? fromApi(fields, config) : stated(fields, config));
  const spec = toApi<vim.VirtualMachineConfigSpec>(fields, wanted, prior && withoutUnapplied(prior, wanted), live);

  // The engine reads an empty annotation as "left to the server"; the plan holds one only to clear the notes.
  if (wanted.annotation === null && prior?.annotation && config?.annotation) spec.annotation = "";
  if (((config && hardwareVersionOf(config)) ?? wanted.hardware_version ?? 0) < NUMA_HARDWARE_VERSION) {
    delete spec.virtualNuma;
  }
  for (const [allocation, level, count] of [
    ["cpuAllocation", wanted.cpu_share_level, wanted.cpu_share_count],
    ["memoryAllocation", wanted.memory_share_level, wanted.memory_share_count],
  ] as const) {
    const changed = spec[allocation];
    if (changed?.shares) changed.shares = sharesOf(level, count, config?.[allocation]?.shares);
  }
  if (wanted.memory_reservation_locked_to_max && !wanted.memory_reservation) delete spec.memoryAllocation?.reservation;

  // Inherited values give way to configured ones that they would contradict.
  if (wanted.num_cores_per_socket === null && (spec.numCPUs ?? 0) % (live?.num_cores_per_socket || 1) !== 0) {
    spec.numCoresPerSocket = 1;
  }
  if (wanted.efi_secure_boot_enabled === null && spec.firmware === "bios" && live?.efi_secure_boot_enabled) {
    spec.bootOptions = { ...spec.bootOptions, efiSecureBootEnabled: false };
  }

  const extraConfig = extraConfigChanges(wanted.extra_config, prior?.extra_config, config);
  return extraConfig.length > 0 ? { ...spec, extraConfig } : spec;
}

/** Leaves out the stored values that never reached the server and now can. */
function withoutUnapplied(prior: Settings, wanted: Settings): object {
  const unlocked = prior.memory_reservation_locked_to_max && !wanted.memory_reservation_locked_to_max;
  return {
    ...prior,
    ...(prior.hardware_version !== wanted.hardware_version && { num_cores_per_numa_node: null }),
    ...(unlocked && { memory_reservation: prior.memory }),
  };
}

/** What a source leaves unset reads as our default. A new VM is given it explicitly, so that every client sees it. */
function stated(fields: typeof settingFields, config: vim.VirtualMachineConfigInfo): Observed<typeof settingFields> {
  const unset = Object.entries<Attribute>(fields).filter(
    ([, field]) => field.default && field.api && field.api.read(config as never) === undefined,
  );
  return { ...fromApi(fields, config), ...Object.fromEntries(unset.map(([name]) => [name, null])) };
}
