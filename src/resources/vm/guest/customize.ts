import { blaming } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, isA, isFault } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import { liveCards } from "../../../vsphere/vm/cards.ts";
import { extraConfigValue } from "../../../vsphere/vm/configuration.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Server } from "../../define.ts";
import type { VmValues } from "../fields.ts";
import { findCards } from "../parts/nics/live.ts";
import { customizationSpec, DHCP } from "./customization-spec.ts";

const OUTCOMES = [
  "CustomizationSucceeded",
  "CustomizationFailed",
  "CustomizationLinuxIdentityFailed",
  "CustomizationNetworkSetupFailed",
  "CustomizationSysprepFailed",
  "CustomizationUnknownFailure",
];

/** The guest reported that it could not carry out its customization. */
export class CustomizationError extends Error {
  override readonly name = "CustomizationError";
}

/** The specification that the VM's `clone` block gives or names, with its adapters in the blocks' order. */
export async function findCustomization(
  vc: Client,
  { clone: [clone] }: VmValues,
): Promise<vim.CustomizationSpec | undefined> {
  if (clone?.customize[0]) return customizationSpec(clone.customize[0]);
  const name = clone?.customization_spec[0]?.id;
  const manager = (await vc.about()).content.customizationSpecManager;
  if (!name || !manager) return undefined;
  const path = ["clone", 0, "customization_spec", 0, "id"];
  return (await blaming(path, vc.call("GetCustomizationSpec", manager, { name }))).spec;
}

/**
 * Gives the specification exactly one entry for each card, bound by MAC address. Unbound entries are applied in PCI
 * order, in which the fourth card comes first.
 */
export function boundToCards(spec: vim.CustomizationSpec, wanted: VmValues, machine: LiveVm): vim.CustomizationSpec {
  const cards = liveCards(machine.devices);
  const declared = wanted.network_interface.length > 0 ? findCards(wanted.network_interface, cards) : cards;
  const entries = spec.nicSettingMap ?? [];
  if (entries.some((entry) => entry.macAddress)) return spec;
  // vSphere 7.0 wants bound entries in slot order.
  const slotOf = (card: vim.VirtualDevice): number =>
    (card.slotInfo as vim.VirtualDevicePciBusSlotInfo)?.pciSlotNumber ?? Number.MAX_SAFE_INTEGER;
  const nicSettingMap = cards
    .toSorted((a, b) => slotOf(a) - slotOf(b))
    .map((card) => ({
      macAddress: card.macAddress || undefined,
      adapter: entries[declared.indexOf(card)]?.adapter ?? DHCP,
    }));
  return { ...spec, nicSettingMap };
}

const PACKAGE_KEY = "tools.deployPkg.fileName";

export function hasPendingCustomization({ config }: LiveVm): boolean {
  return Boolean(config.tools?.pendingCustomization || extraConfigValue(config, PACKAGE_KEY));
}

/** A VM takes no customization while another waits for its next boot. This needs the privilege for advanced settings. */
export async function withdrawCustomization({ vc, gate }: Server, machine: LiveVm): Promise<void> {
  if (!hasPendingCustomization(machine)) return;
  const { ref } = machine;
  const spec = { extraConfig: [{ key: PACKAGE_KEY, value: "" }] };
  await repeatOnVm(vc, ref, () => gate.task("ReconfigVM_Task", ref, { spec })).catch((error: unknown) => {
    if (!isFault(error, "NoPermission")) throw error;
  });
}

async function eventQuery(vc: Client, vm: MoRef): Promise<{ manager: MoRef; filter: vim.EventFilterSpec }> {
  const manager = (await vc.about()).content.eventManager as MoRef;
  return {
    manager,
    filter: { entity: { entity: vm, recursion: "self" }, eventTypeId: ["CustomizationStartedEvent", ...OUTCOMES] },
  };
}

/** The key of the VM's newest customization event, so that an earlier success is not taken for the next one. */
export async function newestCustomizationEvent(vc: Client, vm: MoRef): Promise<number> {
  const { manager, filter } = await eventQuery(vc, vm);
  return Math.max(0, ...((await vc.call("QueryEvents", manager, { filter })) ?? []).map(({ key }) => key));
}

/** Waits for the guest's report. Returns what was seen if the time runs out, and throws if the guest failed. */
export async function awaitCustomization(
  vc: Client,
  vm: MoRef,
  afterEvent: number,
  options: { timeoutMs: number; signal: AbortSignal },
): Promise<string | undefined> {
  const { manager, filter } = await eventQuery(vc, vm);
  const collector = await vc.call("CreateCollectorForEvents", manager, { filter });
  let started = false;
  const decide = ({ latestPage }: { latestPage?: vim.Event[] | undefined }): vim.Event | undefined => {
    const events = (latestPage ?? []).filter(({ key }) => key > afterEvent);
    started ||= events.length > 0;
    return events.find(({ _type }) => OUTCOMES.includes(_type ?? ""));
  };
  const outcome = await vc
    .watch("EventHistoryCollector", collector.value, ["latestPage"], decide, options)
    .finally(() => vc.call("DestroyCollector", collector).catch(() => undefined));
  if (!outcome)
    return started ? "Customization started in the guest but did not end" : "Customization never started in the guest";
  if (!isA(outcome, "CustomizationFailed")) return undefined;
  const log = outcome.logLocation ? ` Its log is ${outcome.logLocation} in the guest.` : "";
  throw new CustomizationError(
    `Guest customization failed: ${outcome.fullFormattedMessage ?? outcome._type} ${outcome.reason ?? ""}`.trim() + log,
  );
}
