/** The policy of a standard switch, any part of which a port group may override. */
import { bool, int, oneOf, stringList } from "../../../schema/attributes.ts";
import type { Call, Notes } from "../../../schema/definition.ts";
import type { Attribute, Draft, Observed, Values } from "../../../schema/fields.ts";
import { converted, fieldsOf } from "../../../schema/mapping.ts";
import { isEmpty } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { noRepeats, TEAMING_POLICIES } from "../checks.ts";

export type Policy = vim.HostNetworkPolicy;

const field = fieldsOf<Policy>();
const not = (value: boolean): boolean => !value;

export const policyFields = {
  teaming_policy: oneOf(TEAMING_POLICIES, {
    doc: "How traffic is spread over the adapters.",
    api: field("nicTeaming.policy"),
  }),
  active_nics: stringList({
    doc: "The adapters that carry traffic, in failover order.",
    check: noRepeats,
    api: field("nicTeaming.nicOrder.activeNic"),
  }),
  standby_nics: stringList({
    doc: "The adapters that take over when active ones fail, in order.",
    check: noRepeats,
    api: field("nicTeaming.nicOrder.standbyNic"),
  }),
  check_beacon: bool({
    doc: "Whether beacon probes detect failed adapters.",
    nullable: true,
    api: field("nicTeaming.failureCriteria.checkBeacon"),
  }),
  notify_switches: bool({
    doc: "Whether physical switches are told of a failover.",
    nullable: true,
    api: field("nicTeaming.notifySwitches"),
  }),
  failback: bool({
    doc: "Whether a recovered adapter becomes active again.",
    nullable: true,
    api: converted(field("nicTeaming.rollingOrder"), not, not),
  }),
  allow_promiscuous: bool({
    doc: "Whether a port may see all traffic.",
    vital: true,
    api: field("security.allowPromiscuous"),
  }),
  allow_forged_transmits: bool({
    doc: "Whether a guest may send from another MAC address.",
    vital: true,
    api: field("security.forgedTransmits"),
  }),
  allow_mac_changes: bool({
    doc: "Whether a guest may change its MAC address.",
    vital: true,
    api: field("security.macChanges"),
  }),
  shaping_enabled: bool({
    doc: "Whether outgoing traffic is shaped.",
    nullable: true,
    api: field("shapingPolicy.enabled"),
  }),
  shaping_average_bandwidth: int({
    doc: "The average rate, in bit/s.",
    min: 0,
    api: field("shapingPolicy.averageBandwidth"),
  }),
  shaping_peak_bandwidth: int({ doc: "The peak rate, in bit/s.", min: 0, api: field("shapingPolicy.peakBandwidth") }),
  shaping_burst_size: int({ doc: "The largest burst, in bytes.", min: 0, api: field("shapingPolicy.burstSize") }),
};

type Fields = typeof policyFields;
type Settings = Values<Fields>;

const entries = Object.entries(policyFields) as [keyof Fields, Attribute][];

/** What the criteria other than the beacon are on a new switch. The API no longer uses them, but a host expects them all. */
const FAILURE_CRITERIA: vim.HostNicFailureCriteria = {
  checkSpeed: "minimum",
  speed: 10,
  checkDuplex: false,
  fullDuplex: false,
  checkErrorPercent: false,
  percentage: 0,
};

/** A setting that the policy leaves out is null. */
export function readPolicy(policy: Policy | undefined): Observed<Fields> {
  return Object.fromEntries(entries.map(([name, { api }]) => [name, api?.read(policy as never) ?? null]));
}

/** The live policy with every stated setting applied, and without those that `prior` had and `stated` lacks. */
export function policyFor(stated: Settings, prior?: Settings, live?: Policy): Policy {
  const [policy, now]: [Policy, Observed<Fields>] = [{}, readPolicy(live)];
  for (const [name, { api }] of entries) {
    const value = stated[name] ?? (isEmpty(prior?.[name]) ? now[name] : null);
    if (value === false || !isEmpty(value)) api?.write(policy as never, value as NonNullable<unknown>);
  }
  const { nicTeaming } = policy;
  if (nicTeaming) {
    const { reversePolicy = true, failureCriteria } = live?.nicTeaming ?? {};
    nicTeaming.reversePolicy = reversePolicy;
    nicTeaming.failureCriteria &&= { ...FAILURE_CRITERIA, ...failureCriteria, ...nicTeaming.failureCriteria };
  }
  return { ...policy, offloadPolicy: live?.offloadPolicy };
}

/**
 * The incumbent turned failback on whatever was configured, and stored `false`. Until our first write that value
 * stands, so that switching plans no change.
 */
export function failbackOf(found: Observed<Fields>, stored: Settings, notes: Notes): boolean | null | undefined {
  const isMisrecorded = found.failback === true && stored.failback === false && notes.wrotePolicy !== true;
  notes.misrecordedFailback = isMisrecorded || undefined;
  return isMisrecorded ? false : found.failback;
}

export function warnOfFailback({ failback }: Draft<Pick<Fields, "failback">>, name: unknown, call: Call): void {
  if (failback !== false || !call.notes.misrecordedFailback) return;
  const detail = "vmware/vsphere never applied failback = false. The next change to this resource applies it.";
  call.report.warn(`Failback is on for ${String(name)}`, detail, ["failback"]);
}
