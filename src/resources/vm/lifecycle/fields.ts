import { bool, oneOf } from "../../../schema/attributes.ts";
import { privileges } from "../../shared/privileges.ts";

export const powerFields = {
  power_state: oneOf(["on", "off", "suspended"], {
    doc: "Left out, a new VM is started, and its power is then left alone. Set, every apply restores it.",
    privileges: ["VirtualMachine.Interact.Suspend"],
    inherited: true,
  }),
  template: bool({
    doc: "With `true` the VM is shut down and made a template; `false` makes it a VM again. Left out, it stays what it is.",
    requires: "vCenter",
    privileges: privileges("VirtualMachine.Provisioning", "MarkAsTemplate MarkAsVM"),
    setting: true,
  }),
};

export const protectionFields = {
  deletion_protection: bool({
    doc: "Refuses to destroy or replace the VM, or to delete one of its disks, until an apply has turned this off.",
    setting: true,
  }),
};
