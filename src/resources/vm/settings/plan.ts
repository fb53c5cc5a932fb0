import { sameField } from "../../../schema/compare.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import type { VmState } from "../fields.ts";
import type { Planning } from "../planning.ts";
import { warnOfIdleCount } from "../shares.ts";
import { NUMA_HARDWARE_VERSION } from "./cpu.ts";
import { settingFields } from "./index.ts";

export function planSettings(planning: Planning): void {
  const { config, planned, prior, origin, report, name } = planning;
  const instant = isKnown(planned.clone) && planned.clone[0]?.instant_clone;
  const logsNothing = origin === "blank" || (origin === "template" && !instant);
  if (config.enable_logging === null && logsNothing && planned.enable_logging) planned.enable_logging = false;
  const { num_cpus: cpus, num_cores_per_socket: cores } = planned;
  if (
    prior &&
    config.num_cores_per_socket === null &&
    cpus !== prior.num_cpus &&
    (prior.num_cores_per_socket ?? 0) > 1
  ) {
    // An inherited topology gives way to a CPU count that it does not divide.
    if (!isKnown(cpus)) planned.num_cores_per_socket = UNKNOWN;
    else if ((cpus ?? 0) % (prior.num_cores_per_socket ?? 1) !== 0) planned.num_cores_per_socket = 1;
  } else if (
    config.num_cores_per_socket &&
    typeof cpus === "number" &&
    typeof cores === "number" &&
    cpus % cores !== 0
  ) {
    report.error("Invalid num_cores_per_socket", `${cores} cores to a socket do not divide ${cpus} CPUs.`, [
      "num_cores_per_socket",
    ]);
  }
  if (config.efi_secure_boot_enabled === null && prior?.efi_secure_boot_enabled && planned.firmware !== "efi") {
    planned.efi_secure_boot_enabled = isKnown(planned.firmware) ? false : UNKNOWN;
  }
  if (planned.efi_secure_boot_enabled === true && planned.firmware === "bios" && !prior?.efi_secure_boot_enabled) {
    report.error("Secure boot needs EFI firmware", 'Set firmware = "efi".', ["efi_secure_boot_enabled"]);
  }
  if (
    lacksNuma(planning) &&
    config.num_cores_per_numa_node &&
    config.num_cores_per_numa_node !== prior?.num_cores_per_numa_node
  ) {
    const detail = `It needs hardware_version ${NUMA_HARDWARE_VERSION}, and is applied once the VM has that.`;
    report.warn(`num_cores_per_numa_node of ${name} is not applied`, detail, ["num_cores_per_numa_node"]);
  }
  for (const [kind, amount] of [
    ["cpu", "num_cpus"],
    ["memory", "memory"],
  ] as const) {
    const [level, count] = [`${kind}_share_level`, `${kind}_share_count`] as const;
    warnOfIdleCount(report, [count], planned[level], config[count], prior?.[count]);
    const derived =
      planned[level] !== prior?.[level] || (planned[level] !== "custom" && planned[amount] !== prior?.[amount]);
    if (config[count] === null && derived) planned[count] = UNKNOWN;
  }
  if (prior) planEdits(planning, prior);
}

function lacksNuma({ planned: { hardware_version: version } }: Planning): boolean {
  return typeof version === "number" && version < NUMA_HARDWARE_VERSION;
}

function planEdits(planning: Planning, prior: VmState): void {
  const { config, planned, notes, report, restarts, name } = planning;
  // Modules pass "" for "not set", so it clears only notes that this configuration wrote.
  if (config.annotation === "" && notes.declaresAnnotation) planned.annotation = "";
  if (typeof planned.hardware_version === "number" && planned.hardware_version < (prior.hardware_version ?? 0)) {
    const detail = `It has version ${prior.hardware_version}, and a hardware version cannot be lowered. Raise or remove hardware_version.`;
    report.error(`Cannot lower the hardware version of ${name}`, detail, ["hardware_version"]);
  }

  const idle = lacksNuma(planning) ? { num_cores_per_numa_node: prior.num_cores_per_numa_node } : {};
  restarts.addChanged(settingFields, { ...planned, ...idle }, prior);
  const { num_cpus: cpus, memory, extra_config: extraConfig, extra_config_reboot_required: restartsForKeys } = planned;
  if (cpus !== prior.num_cpus) {
    const hot =
      isKnown(cpus) && ((cpus ?? 0) > (prior.num_cpus ?? 0) ? prior.cpu_hot_add_enabled : prior.cpu_hot_remove_enabled);
    if (!hot) restarts.add(["num_cpus"], cpus);
  }
  if (memory !== prior.memory) {
    const growth = isKnown(memory) ? (memory ?? 0) - (prior.memory ?? 0) : 0;
    const { limit = Number.POSITIVE_INFINITY, step = 1 } = notes.hotAdd ?? {};
    const hot =
      prior.memory_hot_add_enabled && growth > 0 && growth % step === 0 && (prior.memory ?? 0) + growth <= limit;
    if (!hot) restarts.add(["memory"], memory);
  }
  if (restartsForKeys !== false && !sameField(settingFields.extra_config, extraConfig, prior.extra_config)) {
    restarts.add(["extra_config"], isWhollyKnown(extraConfig) ? restartsForKeys : UNKNOWN);
  }
}
