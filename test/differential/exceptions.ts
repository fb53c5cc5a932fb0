// Every difference from the incumbent that may stay. `row` is the first cell of its row in docs/switching.md, `subject`
// matches the place as a failure prints it, and `when` narrows it. `differences.ts` says what a difference holds.
import { isEmpty } from "../../src/schema/value.ts";

const isUnset = (value) => value === null || value === undefined;
const nullThereEmptyHere = ({ theirs, ours }) => theirs === null && ours !== null && isEmpty(ours);
const isCopied = ({ body }) => Boolean(body.clone || body.ovf_deploy);
const any = (names) => `(${names.trim().split(/\s+/).join("|")})`;
const state = (type, names) => new RegExp(`^state ${type}\\.${any(names)}$`);
const server = (type, names) => new RegExp(`^server ${type}\\.${any(names)}$`);

export const EXCEPTIONS = [
  {
    row: "An unset list or map",
    subject: /^state /,
    when: (it) => nullThereEmptyHere(it) && typeof it.ours === "object",
  },
  {
    row: "Plans that never settle",
    subject: /^plan /,
    when: ({ ours }) => ours === undefined,
  },
  {
    row: "Settings at their default",
    subject: server(
      "VirtualMachine.config",
      `bootOptions.(bootRetry|efiSecureBoot)Enabled cpuHot(Add|Remove)Enabled memoryHotAddEnabled nestedHVEnabled
       vPMCEnabled flags.(diskUuidEnabled|enableLogging|vbsEnabled|vvtdEnabled) hardware.autoCoresPerSocket
       memoryReservationLockedToMax tools.(beforeGuestReboot|syncTimeWithHost)`,
    ),
    when: ({ theirs, ours }) => theirs === false && isUnset(ours),
  },
  { row: "A source's cards", subject: state("virtual_machine", "network_interface.device_address"), when: isCopied },
  {
    row: "A source's cards",
    subject: server("VirtualMachine", "config.hardware.device.unitNumber"),
    when: (it) => isCopied(it) && it.where.includes("[card "),
  },
  {
    row: "Which card a customization's entry is for",
    subject: /^customization\.nicSettingMap\.macAddress$/,
    when: ({ theirs }) => !theirs,
  },
];
