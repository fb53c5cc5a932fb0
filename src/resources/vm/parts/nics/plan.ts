import type { Report } from "../../../../schema/diagnostics.ts";
import type { Draft } from "../../../../schema/fields.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../../schema/value.ts";
import { sameMac } from "../../../../vsphere/vm/cards.ts";
import { warnOfIdleCount } from "../../../shared/shares.ts";
import { pick } from "../../edit/pairing.ts";
import { keepUnset, warnOfBirthOnly } from "../../edit/planning.ts";
import type { Nic, NicDraft, NicPlanning, NicView } from "./fields.ts";
import { describeNic, nicFields, pairNics } from "./fields.ts";

const BLOCK = "network_interface";
const MAX_CARDS = 10;

export function validateNics({ network_interface: nics }: Draft<NicView>, report: Report): void {
  if (!isKnown(nics)) return;
  for (const [index, nic] of nics.entries()) {
    const refuse = (argument: keyof Nic, problem: string): void =>
      report.error(`Invalid ${BLOCK}[${index}].${argument}`, problem, [BLOCK, index, argument]);
    if (nic.adapter_type === "sriov") {
      if (!nic.physical_function)
        refuse("physical_function", "An sriov adapter needs the PCI address of a host adapter.");
      const shaped =
        (nic.bandwidth_limit ?? -1) !== -1 ||
        nic.bandwidth_reservation ||
        (nic.bandwidth_share_level ?? "normal") !== "normal";
      if (shaped)
        refuse("adapter_type", "An sriov adapter bypasses bandwidth controls. Remove the bandwidth_* arguments.");
    } else if (isKnown(nic.adapter_type) && isKnown(nic.physical_function) && nic.physical_function) {
      refuse("physical_function", 'physical_function needs adapter_type = "sriov".');
    }
    if (
      nic.use_static_mac === true &&
      nics.slice(0, index).some((other) => sameMac(other.mac_address, nic.mac_address))
    ) {
      refuse("mac_address", "Another adapter of this VM has the same MAC address. Give each its own.");
    }
  }
  const sriov = nics.filter((nic) => nic.adapter_type === "sriov").length;
  const ordinary = nics.filter((nic) => isKnown(nic.adapter_type)).length - sriov;
  if (Math.max(sriov, ordinary) > MAX_CARDS) {
    report.error(
      "Too many network adapters",
      `A VM holds ${MAX_CARDS} adapters, and ${MAX_CARDS} more of type sriov.`,
      [BLOCK],
    );
  }
}

export function planNics(planning: NicPlanning): void {
  const { config, planned, prior, origin, restarts, effects, releases } = planning;
  const nics = config.network_interface;
  if (!isKnown(nics)) {
    if (prior) restarts.add([BLOCK], UNKNOWN);
    effects.mayHave("remove_network_interface", BLOCK);
    return;
  }
  if (nics.length === 0) {
    if (origin === "appliance" || origin === "import") {
      const detail = `With no ${BLOCK} block, the VM keeps the adapters that it has. To remove one, declare those that stay.`;
      if (planning.notes.declaresNics) planning.report.warn(`The network adapters of ${planning.name} stay`, detail);
      return;
    }
    planned.network_interface = [];
  }
  const before = prior?.network_interface ?? [];
  const stored = pick(before, pairNics(nics, before));
  // With the count changed, which card a block continues can depend on values that are not known yet.
  const undecided =
    nics.length !== before.length && !nics.every((nic) => isWhollyKnown([nic.network_id, nic.mac_address]));
  const toolsRun = prior?.vmware_tools_status === "guestToolsRunning";

  for (const [index, nic] of nics.entries()) {
    const draft = (planned.network_interface as NicDraft[])[index] as NicDraft;
    const was = stored[index];
    const open = was && undecided && !(was === before[index] && was.network_id === nic.network_id);
    if (was && origin === "import") keepUnset(nicFields, nic, draft, was);
    planCard(nic, draft, open ? undefined : was, index, planning);
    if (was && !open) restarts.addChanged(nicFields, draft, was, [BLOCK, index]);
    if (open && [draft, ...before].some((it) => it.use_static_mac)) restarts.add([BLOCK, index], UNKNOWN);
    if (was && draft.ovf_mapping && draft.ovf_mapping !== was.ovf_mapping)
      warnOfBirthOnly([BLOCK, index, "ovf_mapping"], planning);
    const typeChanges = was && draft.adapter_type !== was.adapter_type;
    const hardware = [draft.adapter_type, draft.physical_function];
    const mayPairOtherwise = open && before.some((other) => other.adapter_type !== draft.adapter_type);
    if (was && (mayPairOtherwise || !isWhollyKnown(hardware)))
      effects.mayHave("remove_network_interface", `${BLOCK}[${index}]`);
    else if (was && (typeChanges || (draft.physical_function || "") !== (was.physical_function || "")))
      effects.add("remove_network_interface", `${describeNic(was)}, to put one of another kind in its place`, [
        BLOCK,
        index,
      ]);
    const sriov = draft.adapter_type === "sriov" || was?.adapter_type === "sriov";
    const disruptive = sriov ? !was || typeChanges || draft.network_id !== was.network_id : typeChanges && !toolsRun;
    if (disruptive || !isKnown(draft.adapter_type)) {
      restarts.add([BLOCK, index], open ? UNKNOWN : [draft.adapter_type, was ? draft.network_id : null]);
    }
  }
  for (const nic of before.filter((candidate) => !stored.includes(candidate))) {
    if (releases.nics) {
      const detail = "The configuration does not declare it. It stays on the VM and on its network, unmanaged.";
      planning.report.warn(`No longer managing the network adapter ${nic.mac_address} of ${planning.name}`, detail);
      continue;
    }
    effects.add("remove_network_interface", undecided ? UNKNOWN : `${describeNic(nic)}, because its block is gone`, [
      BLOCK,
    ]);
    if (nic.adapter_type === "sriov" || !toolsRun) restarts.add([BLOCK], true);
  }
}

function planCard(
  config: NicDraft,
  planned: NicDraft,
  prior: Nic | undefined,
  index: number,
  { report }: NicPlanning,
): void {
  const swapped =
    !prior ||
    planned.adapter_type !== prior.adapter_type ||
    (planned.physical_function || "") !== (prior.physical_function || "");
  const forget = (argument: "mac_address" | "external_port_id" | "bandwidth_share_count"): void => {
    if (config[argument] === null) planned[argument] = UNKNOWN;
  };
  if (swapped) Object.assign(planned, { key: UNKNOWN, device_address: UNKNOWN });
  if (swapped || planned.network_id !== prior.network_id) forget("external_port_id");
  if (!prior || planned.bandwidth_share_level !== prior.bandwidth_share_level) forget("bandwidth_share_count");
  if (!prior || (prior.use_static_mac && planned.use_static_mac !== true)) forget("mac_address");

  const path = [BLOCK, index, "mac_address"];
  if (planned.use_static_mac === true && !config.mac_address && !prior?.mac_address) {
    report.error(`Missing ${BLOCK}[${index}].mac_address`, "use_static_mac is true, so mac_address must be set.", path);
  }
  const chosen = isKnown(config.mac_address) && config.mac_address;
  if (planned.use_static_mac === false && chosen && !(sameMac(chosen, prior?.mac_address) && !prior?.use_static_mac)) {
    const detail = "vSphere picks the address unless use_static_mac is true. Set that, or remove mac_address.";
    report.error(`${BLOCK}[${index}].mac_address would not be applied`, detail, path);
  }
  const countPath = [BLOCK, index, "bandwidth_share_count"];
  warnOfIdleCount(
    report,
    countPath,
    planned.bandwidth_share_level,
    config.bandwidth_share_count,
    prior?.bandwidth_share_count,
  );
}
