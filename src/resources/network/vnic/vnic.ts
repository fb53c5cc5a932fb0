import { int, string, stringSet } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import type { Observed, Values } from "../../../schema/fields.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Context, resource } from "../../define.ts";
import { ChangedSincePlanError, each } from "../../gate/gate.ts";
import { createOnce, finishCreation } from "../../shared/creation.ts";
import { hasName } from "../../shared/lookup.ts";
import { dropped, isImported, markDeclared, markImported, stillThere, without } from "../../shared/members.ts";
import { aNamed, anObject, checkNeeds } from "../../shared/needs.ts";
import { unlessGone } from "../../shared/removal.ts";
import { claim, claimed, inTurn } from "../../shared/turns.ts";
import { requireSwitch } from "../distributed/switches.ts";
import { type HostNetwork, networkOf, readFromHost, requireNetworkOf } from "../host-network.ts";
import { isBlank } from "../requests.ts";
import {
  addressChanges,
  addressFields,
  declaredPart,
  presentIPv4,
  readAddresses,
  validateAddresses,
} from "./addresses.ts";
import { checkServices, readServices, SERVICES, writeServices } from "./services.ts";

const DEFAULT_STACK = "defaultTcpipStack";
const ID_SYNTAX = "host-42_vmk1";

const connectionFields = {
  portgroup: string({
    doc: "The name of its standard port group.",
    conflicts: ["distributed_switch_port", "distributed_port_group"],
  }),
  distributed_switch_port: string({ doc: "The UUID of its distributed switch.", needs: ["distributed_port_group"] }),
  distributed_port_group: string({ doc: "The key of its distributed port group.", needs: ["distributed_switch_port"] }),
};

const fields = {
  host: string({ doc: "The id of its host.", required: true, change: "replace" }),
  ...connectionFields,
  mac: string({
    doc: "Its MAC address.",
    inherited: true,
    same: (a, b) => a.toLowerCase() === b.toLowerCase(),
    check: (mac) => (/^([\da-f]{2}:){5}[\da-f]{2}$/i.test(mac) ? undefined : 'must look like "00:50:56:60:00:01"'),
  }),
  mtu: int({ doc: "The largest frame, in bytes.", inherited: true, min: 0 }),
  netstack: string({
    doc: "Its TCP/IP stack, such as `vmotion`.",
    default: DEFAULT_STACK,
    change: "replace",
    same: (a, b) => (a || DEFAULT_STACK) === (b || DEFAULT_STACK),
  }),
  services: stringSet({
    doc: "The traffic that it carries on the default stack: `management`, `vmotion` or `vsan`. What others turn on is left alone.",
    check: checkServices,
  }),
  ...addressFields,
};

type Adapter = Values<typeof fields>;

export const vnic = resource({
  type: "vsphere_vnic",
  doc: "A VMkernel adapter of a host.",
  privileges: ["Host.Config.Network"],
  privilegesIf: { "it is put on a distributed port group": ["Network.Assign"] },
  fields,
  validate(config, report) {
    validateAddresses(config, report);
    const { portgroup, distributed_port_group, netstack, services } = config;
    if (!portgroup && !distributed_port_group) {
      report.error(
        "Missing required argument",
        "Set portgroup, or distributed_switch_port and distributed_port_group.",
      );
    }
    if (netstack && isKnown(netstack) && netstack !== DEFAULT_STACK && isKnown(services) && !isEmpty(services)) {
      report.error("Invalid services", `The stack "${netstack}" decides what it carries. Remove services.`, [
        "services",
      ]);
    }
  },
  plan: (plan, context) =>
    checkNeeds("VMkernel adapter", plan, context, {
      host: (id, vc) => requireNetworkOf(vc, id),
      portgroup: aNamed(
        "port group",
        async (name, vc, it) => (await networkOf(vc, it.host))?.groups.some(({ spec }) => hasName(name)(spec)),
        "host",
      ),
      distributed_switch_port: (uuid, vc) => requireSwitch(vc, uuid),
      distributed_port_group: anObject("DistributedVirtualPortgroup"),
    }),
  read: (it, context) =>
    readFromHost(it.host, context, async (network) => {
      const live = adapterOf(network, it.id);
      if (!live || (context.refreshing && isStranger(live, it))) return undefined;
      const netstack = live.spec.netStackInstanceKey || DEFAULT_STACK;
      const services = netstack === DEFAULT_STACK ? await readServices(context.vc, it.host, live.device) : [];
      return {
        ...observe(live),
        ...readAddresses(live.spec, it),
        netstack,
        services: stillThere(it.services, services),
      };
    }),
  effects({ prior, planned }) {
    if (planned) return each("detach", without(prior?.services, planned.services));
    return each("delete", [prior && deviceOf(prior.id)]);
  },
  async create(it, context) {
    const device = await inTurn(context.vc, `adapters of ${it.host}`, () => add(it, context));
    const id = `${it.host}_${device}`;
    return finishCreation(id, context, () => writeServices(context, it.host, device, it.services ?? [], []));
  },
  async update(it, stored, context) {
    const { vc } = context;
    const prior = isImported(context) ? released(stored, it, context) : stored;
    const network = await requireNetworkOf(vc, it.host);
    const device = deviceOf(it.id);
    const live = plannedAdapter(network, stored);
    const edits = changes(it, prior, live);
    if (!isBlank(edits))
      await vc.call("UpdateVirtualNic", network.system, { device, nic: restated(edits, live?.spec) });
    await writeServices(context, it.host, device, it.services ?? [], prior.services ?? []);
    markDeclared(context);
  },
  async delete(it, { vc, gate }) {
    const network = await networkOf(vc, it.host);
    if (!network || !plannedAdapter(network, it)) return;
    await unlessGone(gate.call("RemoveVirtualNic", network.system, { device: deviceOf(it.id) }));
  },
  import: {
    syntax: ID_SYNTAX,
    async find(id, context) {
      const [, host] = /^(.+)_vmk\d+$/.exec(id) ?? [];
      if (!host) throw new Error(`An import id looks like ${ID_SYNTAX}`);
      const live = adapterOf(await requireNetworkOf(context.vc, host), id);
      markImported(context);
      return { id, host, services: SERVICES, ...(live && readAddresses(live.spec)) };
    },
  },
});

/**
 * An adapter has no name. After a lost reply, ours is the one that is new on its network. One that was there before,
 * with all the same settings, may be left from an apply that was killed.
 */
async function add(it: Adapter, { vc }: Context): Promise<string> {
  const { system, adapters } = await blaming("host", requireNetworkOf(vc, it.host));
  const made = `adapters made on ${it.host}`;
  const isCandidate = (live: vim.HostVirtualNic): boolean =>
    isOnNetwork(live, it) &&
    (!adapters.some((old) => old.device === live.device) ||
      (isTwin(live, it) && !claimed(vc, made).includes(live.device)));
  const nic = { ...changes(it), netStackInstanceKey: it.netstack || DEFAULT_STACK };
  const device = await createOnce({
    find: async () => (await networkOf(vc, it.host))?.adapters.find(isCandidate)?.device,
    create: () => vc.call("AddVirtualNic", system, { portgroup: it.portgroup ?? "", nic }),
    importId: (found) => `${it.host}_${found}`,
    remedy: "Give it another address or mac",
  });
  claim(vc, made, [device]);
  return device;
}

function isOnNetwork(live: vim.HostVirtualNic, it: Adapter): boolean {
  return changedArguments(connectionFields, it, observe(live)).length === 0;
}

function isTwin(live: vim.HostVirtualNic, it: Adapter): boolean {
  const netstack = live.spec.netStackInstanceKey || DEFAULT_STACK;
  const found = { ...it, ...observe(live), ...readAddresses(live.spec, it), netstack };
  return changedArguments(fields, it, found).length === 0;
}

function hasOtherMac({ spec }: vim.HostVirtualNic, { mac }: Adapter): boolean {
  return Boolean(mac && spec.mac) && mac?.toLowerCase() !== spec.mac?.toLowerCase();
}

/** A host gives the name of a deleted adapter, such as vmk1, to the next one. */
function isStranger(live: vim.HostVirtualNic, stored: Adapter): boolean {
  return hasOtherMac(live, stored) && !isOnNetwork(live, stored);
}

function plannedAdapter(network: HostNetwork, prior: Adapter & { id: string }): vim.HostVirtualNic | undefined {
  const live = adapterOf(network, prior.id);
  if (!live || !hasOtherMac(live, prior)) return live;
  throw new ChangedSincePlanError(
    `${live.device} has the MAC address ${live.spec.mac}, and the plan found ${prior.mac}`,
  );
}

/** Leaves out what an import found and the configuration lacks. The host may be reachable only through that. */
function released(stored: Adapter, it: Adapter, context: Context): Adapter {
  const found = ({ services, ipv4, ipv6 }: Adapter): string[] => [
    ...(services ?? []),
    ...ipv4.map(() => "ipv4"),
    ...ipv6.map(() => "ipv6"),
  ];
  dropped("settings of the adapter", found(stored), found(it), context);
  return { ...stored, ...declaredPart(stored, it), services: stillThere(stored.services, it.services) };
}

function deviceOf(id: string): string {
  return id.slice(id.lastIndexOf("_") + 1);
}

function adapterOf({ adapters }: HostNetwork, id: string): vim.HostVirtualNic | undefined {
  return adapters.find(({ device }) => device === deviceOf(id));
}

function observe({ portgroup, spec }: vim.HostVirtualNic): Observed<typeof fields> {
  return {
    portgroup: portgroup ?? "",
    distributed_switch_port: spec.distributedVirtualPort?.switchUuid ?? "",
    distributed_port_group: spec.distributedVirtualPort?.portgroupKey ?? "",
    mac: spec.mac,
    mtu: spec.mtu,
  };
}

/** All that is configured for a new adapter, and otherwise the changes not yet made. */
function changes(it: Adapter, prior?: Adapter, live?: vim.HostVirtualNic): vim.HostVirtualNicSpec {
  const changed = changedArguments(fields, it, prior, live && observe(live));
  const { portgroup, distributed_switch_port: switchUuid, distributed_port_group: key } = it;
  const connection = switchUuid
    ? { distributedVirtualPort: { switchUuid, portgroupKey: key ?? undefined } }
    : { portgroup: portgroup ?? undefined };
  return {
    ...(changed.some((name) => name in connectionFields) && connection),
    mac: (changed.includes("mac") && it.mac) || undefined,
    mtu: (changed.includes("mtu") && it.mtu) || undefined,
    ...addressChanges(it, prior, live?.spec),
  };
}

/** An update needs the IP settings, and returns an MTU, offloading or a stack that it leaves out to the default. */
function restated(edits: vim.HostVirtualNicSpec, live: vim.HostVirtualNicSpec = {}): vim.HostVirtualNicSpec {
  const { defaultGateway, ipV6DefaultGateway } = live.ipRouteSpec?.ipRouteConfig ?? {};
  const route =
    defaultGateway || ipV6DefaultGateway ? { ipRouteConfig: { defaultGateway, ipV6DefaultGateway } } : undefined;
  return {
    ...edits,
    ip: edits.ip ?? presentIPv4(live),
    ipRouteSpec: edits.ipRouteSpec ?? route,
    mtu: edits.mtu ?? live.mtu,
    tsoEnabled: live.tsoEnabled,
    netStackInstanceKey: live.netStackInstanceKey,
  };
}
