import { oneOf } from "../../../schema/attributes.ts";
import { fieldsOf } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { soleDevice } from "./sole-device.ts";

const clock = fieldsOf<{ backing: vim.VirtualPrecisionClockSystemClockBackingInfo }>();

export const precisionClock = soleDevice("precision_clock", {
  doc: "A precision clock, which gives the guest its host's time.",
  hardwareVersion: 17,
  blank: { _type: "VirtualPrecisionClock", backing: { _type: "VirtualPrecisionClockSystemClockBackingInfo" } },
  fields: {
    protocol: oneOf(["ptp", "ntp"], {
      doc: "How the host must be synchronized. Left out, any way will do.",
      api: clock("backing.protocol"),
    }),
  },
});
