import { bool, int, stringList } from "../../../schema/attributes.ts";
import { isAddressOrRange } from "../../../vsphere/vm/addresses.ts";

export const waitFields = {
  wait_for_guest_net_timeout: int({
    doc: "Minutes to wait, after starting the VM, for an address on one of its adapters. Below 1, it does not wait.",
    default: 5,
  }),
  wait_for_guest_net_routable: bool({ doc: "Whether that address must reach the default gateway.", default: true }),
  wait_for_guest_ip_timeout: int({
    doc: "Minutes to wait for the one address that older Tools report. Below 1, it does not wait.",
    default: 0,
  }),
  ignored_guest_ips: stringList({
    doc: "Addresses and CIDR ranges that the waits and `default_ip_address` pass over.",
    check: (entries) => {
      const bad = entries.find((entry) => !isAddressOrRange(entry));
      return bad === undefined ? undefined : `must hold addresses or CIDR ranges, not ${JSON.stringify(bad)}`;
    },
  }),
};
