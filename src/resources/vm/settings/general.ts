import { bool, int, oneOf, string } from "../../../schema/attributes.ts";
import type { Mapping } from "../../../schema/fields.ts";
import { converted } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { sameName, storedName } from "../../shared/placement.ts";
import { vm } from "./mapper.ts";

const HARDWARE_VERSIONS = [4, 7, 8, 9, 10, 11, 13, 14, 15, 17, 18, 19, 20, 21, 22];

/** The release that brought each hardware version since 5.5. */
const HARDWARE_RELEASES: Record<number, string> = {
  11: "6.0",
  13: "6.5",
  14: "6.7",
  15: "6.7",
  17: "7.0",
  18: "7.0.1",
  19: "7.0.2",
  20: "8.0",
  21: "8.0.2",
  22: "9.0",
};

export function hardwareVersionId(version: number): string {
  return `vmx-${String(version).padStart(2, "0")}`;
}

export function hardwareVersionOf(config: vim.VirtualMachineConfigInfo): number {
  return Number(config.version.replace("vmx-", ""));
}

/** A version in a reconfiguration is refused; only creation and UpgradeVM_Task take one. */
const hardwareVersion: Mapping<number> = { read: hardwareVersionOf, write: (): void => {} };

export const generalFields = {
  name: string({
    doc: "Name of the VM, unique within its folder.",
    required: true,
    check: (name) => (name && [...name].length <= 80 ? undefined : "must have 1 to 80 characters"),
    api: converted(vm("name"), unescapeName, storedName),
    same: (a, b) => sameName(a, b) || unescapeName(a) === b || a === unescapeName(b),
  }),
  annotation: string({
    doc: "Notes shown with the VM.",
    privileges: ["VirtualMachine.Config.Annotation"],
    inherited: true,
    api: vm("annotation"),
  }),
  guest_id: string({
    doc: "Guest operating system, such as `ubuntu64Guest`. A blank VM gets `otherGuest64`.",
    inherited: true,
    change: "restart",
    api: vm("guestId"),
  }),
  alternate_guest_name: string({
    doc: "Name of the operating system when `guest_id` is `otherGuest` or `otherGuest64`.",
    change: "restart",
    api: vm("alternateGuestName"),
  }),
  hardware_version: int({
    doc: "Virtual hardware version. It can only be raised.",
    privileges: ["VirtualMachine.Config.UpgradeVirtualHardware"],
    requiresFor: (version, { stored }) => version !== stored && HARDWARE_RELEASES[version],
    inherited: true,
    change: "restart",
    check: (version) =>
      HARDWARE_VERSIONS.includes(version)
        ? undefined
        : `must be one of ${HARDWARE_VERSIONS.join(", ")}, not ${version}`,
    api: hardwareVersion,
  }),
  enable_disk_uuid: bool({
    doc: "Shows the guest each disk's UUID, which Kubernetes needs.",
    default: false,
    change: "restart",
    api: vm("flags.diskUuidEnabled"),
  }),
  enable_logging: bool({
    doc: "Writes `vmware.log` in the VM's directory. Left out, it is off, except on an appliance or an instant clone, which keeps its own setting.",
    inherited: true,
    change: "restart",
    api: vm("flags.enableLogging"),
  }),
  latency_sensitivity: oneOf(["low", "normal", "medium", "high"], {
    doc: "How much the scheduler favours this VM's latency.",
    default: "normal",
    api: vm("latencySensitivity.level"),
  }),
};
