import { bool, int, stringList } from "../../../schema/attributes.ts";
import { ArgumentError, type Path } from "../../../schema/diagnostics.ts";
import type { Context } from "../../define.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { connectsAtStart } from "../nics/connection.ts";
import { liveCards } from "../nics/live.ts";
import { notesOf } from "../notes.ts";
import {
  addressesOf,
  defaultGatewaysOf,
  GUEST_PATHS,
  type Guest,
  isAddressOrRange,
  isUsable,
  routableAddressOf,
} from "./addresses.ts";
import { awaitCustomization, CustomizationError } from "./customize.ts";

export const MINUTE_MS = 60_000;

export const waitFields = {
  wait_for_guest_net_timeout: int({
    doc: "Minutes to wait, after starting the VM, for an address on one of its cards. Below 1, it does not wait.",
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

/** Waits for a VM that was just started: first for its customization, since the source's address can show before. */
export async function awaitGuest({ wanted, policy }: Job, machine: Machine, context: Context): Promise<void> {
  const { vc, signal, report } = context;
  const notes = notesOf(context);
  const ignored = wanted.ignored_guest_ips ?? [];
  let guest: Guest = machine.guest;
  const giveUp = (argument: Path, what: string): void => {
    const addresses = addressesOf(guest).map(({ ipAddress }) => ipAddress);
    const tools = guest["guest.toolsRunningStatus"] === "guestToolsRunning" ? "are running" : "are not running";
    const cards = (guest["guest.net"] ?? []).filter(({ deviceConfigId }) => deviceConfigId >= 0);
    const cause =
      cards.length > 0 && cards.every(({ connected }) => !connected)
        ? " Its cards are disconnected, as they stay until a customization ends; cloud-init in the image can cut one short."
        : "";
    const message = `${what}. VMware Tools ${tools}, and the guest reports ${addresses.join(", ") || "no address"}.${cause} Raise this limit, or set it to 0 to skip the wait.`;
    if (policy.on_guest_timeout === "error")
      throw new ArgumentError(argument, `${message} on_guest_timeout = "warn" keeps such a VM.`);
    report.warn(`The guest of ${JSON.stringify(wanted.name)} is not ready`, message, argument);
  };
  const watchGuest = (minutes: number, isReady: () => unknown): Promise<true | undefined> => {
    const decide = (latest: Guest): true | undefined => {
      guest = latest;
      return isReady() ? true : undefined;
    };
    return vc.watch("VirtualMachine", machine.ref.value, GUEST_PATHS, decide, {
      signal,
      timeoutMs: minutes * MINUTE_MS,
    });
  };

  const [clone] = wanted.clone;
  const block = clone?.customize[0] ? "customize" : "customization_spec";
  const minutes = clone?.[block][0]?.timeout ?? 0;
  if (notes.awaitedAfterEvent !== undefined && minutes > 0) {
    const seen = await awaitCustomization(vc, machine.ref, notes.awaitedAfterEvent, {
      signal,
      timeoutMs: minutes * MINUTE_MS,
    }).catch((error: unknown) => {
      // No configuration has this digest, so the next plan does not take the customization as applied.
      if (error instanceof CustomizationError) notes.customized = "failed";
      throw error;
    });
    if (seen) {
      guest = (await vc.read("VirtualMachine", machine.ref.value, GUEST_PATHS)) ?? guest;
      return giveUp(["clone", 0, block, 0, "timeout"], `${seen} within ${minutes} minutes`);
    }
  }
  notes.awaitedAfterEvent = undefined;
  const { network_interface: nics } = wanted;
  const unplugged = nics.length > 0 && nics.every((nic) => connectsAtStart(nic) === false);
  if (unplugged || liveCards(machine.devices).length === 0) return;

  const { wait_for_guest_ip_timeout: ipMinutes, wait_for_guest_net_timeout: netMinutes } = wanted;
  if (ipMinutes > 0 && !(await watchGuest(ipMinutes, () => isUsable(guest["guest.ipAddress"], ignored)))) {
    return giveUp(["wait_for_guest_ip_timeout"], `No usable address came within ${ipMinutes} minutes`);
  }
  const usable = (): string | undefined =>
    addressesOf(guest).find(({ ipAddress }) => isUsable(ipAddress, ignored))?.ipAddress;
  const isReady = wanted.wait_for_guest_net_routable ? () => routableAddressOf(guest, ignored) : usable;
  if (netMinutes < 1 || (await watchGuest(netMinutes, isReady))) return;
  if (!usable() || defaultGatewaysOf(guest).length > 0) {
    const kind = wanted.wait_for_guest_net_routable ? "routable" : "usable";
    return giveUp(["wait_for_guest_net_timeout"], `No ${kind} address came within ${netMinutes} minutes`);
  }
  const detail = `It has the address ${usable()}, which is used. Set wait_for_guest_net_routable = false to spare the wait.`;
  report.warn(`The guest of ${JSON.stringify(wanted.name)} reports no default route`, detail);
}
