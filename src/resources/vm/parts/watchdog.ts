import { bool } from "../../../schema/attributes.ts";
import { fieldsOf } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { soleDevice } from "./sole-device.ts";

const timer = fieldsOf<vim.VirtualWDT>();

export const watchdog = soleDevice("watchdog", {
  doc: "A watchdog timer, which resets the VM when its guest stops answering.",
  hardwareVersion: 17,
  blank: { _type: "VirtualWDT", runOnBoot: false, running: false },
  fields: {
    run_on_boot: bool({
      doc: "Starts the timer with the firmware, and not only when the guest does.",
      default: false,
      api: timer("runOnBoot"),
    }),
  },
});
