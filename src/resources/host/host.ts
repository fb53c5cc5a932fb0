import { changedArguments } from "../../schema/compare.ts";
import { ArgumentError, quoteAll } from "../../schema/diagnostics.ts";
import { isKnown, UNKNOWN } from "../../schema/value.ts";
import { type Client, moRef } from "../../vsphere/index.ts";
import { datacenterOf } from "../../vsphere/inventory.ts";
import { resource } from "../define.ts";
import { checkLabels, readLabels, writeLabels } from "../inventory/tags-and-attributes.ts";
import { finishCreation } from "../shared/creation.ts";
import { namesOf, propertiesOf } from "../shared/lookup.ts";
import { anObject, checkNeeds, free } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { requireVCenter } from "../shared/requirements.ts";
import { addHost, findHost, reconnect } from "./connection.ts";
import { hostEffects } from "./effects.ts";
import { hostFields } from "./host-fields.ts";
import { readNtp } from "./ntp.ts";
import { applySettings, hasLicense, LOCKDOWN_MODES } from "./settings.ts";

const SETTINGS = ["license", "license_wo_version", "cluster", "services", "lockdown", "maintenance"] as const;
const CREDENTIALS = ["hostname", "username", "password", "thumbprint"] as const;

export const host = resource({
  type: "vsphere_host",
  doc: "An ESXi host in vCenter's inventory. It is removed only when it has no VMs, or cannot be reached.",
  privileges: ["Host.Inventory.AddStandaloneHost", "Host.Inventory.RemoveHostFromCluster", "Host.Config.Connection"],
  fields: hostFields,
  validate({ services }, report) {
    if (isKnown(services) && services.length > 1) report.error("Too many services blocks", "Give one.", ["services"]);
  },
  async plan(plan, context) {
    const { config, prior, planned, replace, isDoomed, offline } = plan;
    const { vc, report } = context;
    await requireVCenter("Adding a host", context);
    await checkLabels(planned, context);
    await checkNeeds("host", plan, context, {
      datacenter: anObject("Datacenter"),
      cluster: anObject("ClusterComputeResource"),
      hostname: free((hostname) => findHost(vc, hostname)),
    });
    const changed = changedArguments(hostFields, planned, prior);
    const [first] = SETTINGS.filter((name) => changed.includes(name));
    if (!prior) {
      if (!config.cluster && !config.datacenter)
        report.error("Missing required argument", "Set cluster or datacenter.");
      if (
        planned.connected === false &&
        (config.maintenance ||
          config.license ||
          config.license_wo ||
          planned.lockdown !== "disabled" ||
          planned.services !== UNKNOWN)
      ) {
        report.warn(`Settings of ${String(config.hostname)} are deferred`, "They apply once it is connected.", [
          "connected",
        ]);
      }
      return;
    }
    if (first && !prior.connected && planned.connected === false) {
      throw new ArgumentError(first, "it cannot change while the host is disconnected. Set connected = true.");
    }
    if (changed.includes("cluster") && prior.cluster) {
      const detail = "Leaving its cluster needs that, and moves its VMs to the other hosts.";
      report.warn(`${prior.hostname} ${isKnown(planned.cluster) ? "will" : "may"} enter maintenance mode`, detail, [
        "cluster",
      ]);
    }
    if (changed.includes("cluster_managed") && config.cluster === null) planned.cluster = UNKNOWN;
    const { datacenter } = planned;
    if (!isKnown(datacenter) && isDoomed(prior.datacenter)) replace.push(["datacenter"]);
    if (changed.includes("datacenter") && datacenter && isKnown(datacenter) && !offline) {
      if (datacenter !== (await datacenterIdOf(vc, prior.id))) replace.push(["datacenter"]);
    }
  },
  effects: hostEffects,
  async read(it, { vc }) {
    const paths = [
      "parent",
      "customValue",
      "runtime.connectionState",
      "runtime.inMaintenanceMode",
      "config.lockdownMode",
    ] as const;
    const live = await vc.read("HostSystem", it.id, paths);
    if (!live) return undefined;
    const ref = moRef("HostSystem", it.id);
    const state = live["runtime.connectionState"];
    const inInventory = {
      connected: state !== "disconnected",
      cluster: live.parent?.type === "ClusterComputeResource" && !it.cluster_managed ? live.parent.value : "",
      ...(await readLabels(vc, ref, it, live.customValue)),
    };
    // vCenter knows no settings of a host that it cannot reach.
    if (state !== "connected") return inInventory;
    return {
      ...inInventory,
      maintenance: live["runtime.inMaintenanceMode"],
      lockdown: Object.entries(LOCKDOWN_MODES).find(([, mode]) => mode === live["config.lockdownMode"])?.[0],
      license: it.license && ((await hasLicense(vc, ref, it.license)) ? it.license : ""),
      services: it.services[0]?.ntpd[0] && [{ ntpd: [await readNtp(vc, it.id)] }],
    };
  },
  async create(it, context) {
    const id = await addHost(it, context);
    const ref = moRef("HostSystem", id);
    context.gate.made(id);
    return finishCreation(id, context, async () => {
      if (it.connected) await applySettings(ref, it, SETTINGS, context);
      await writeLabels(ref, it, null, context);
    });
  },
  async update(it, prior, context) {
    const { vc, gate, config, signal } = context;
    const ref = moRef("HostSystem", it.id);
    const changed = changedArguments(hostFields, it, prior);
    if (changed.includes("datacenter") && it.datacenter && it.datacenter !== (await datacenterIdOf(vc, it.id))) {
      throw new ArgumentError("datacenter", "a host cannot move to another datacenter. The next plan replaces it.");
    }
    // An import knows no credentials, and learning them is no reason to reconnect.
    const hasNewCredentials = Boolean(prior.username) && CREDENTIALS.some((name) => changed.includes(name));
    if (it.connected && (!prior.connected || hasNewCredentials)) await reconnect(ref, it, context);
    if (it.connected || prior.connected) {
      await applySettings(ref, { ...it, cluster: config.cluster }, prior.connected ? changed : SETTINGS, context);
    }
    if (prior.connected && !it.connected) await gate.task("DisconnectHost_Task", ref, {}, { signal });
    await writeLabels(ref, it, prior, context);
  },
  async delete({ id }, { vc, gate, signal }) {
    const live = await vc.read("HostSystem", id, ["parent", "vm", "runtime.connectionState"]);
    if (!live) return;
    const [ref, state] = [moRef("HostSystem", id), live["runtime.connectionState"]];
    // vCenter runs agents named vCLS on the hosts of a cluster, and replaces them by itself.
    const vms = state === "connected" ? (await namesOf(vc, live.vm)).filter((name) => !/^vCLS\b/.test(name)) : [];
    if (vms.length > 0) {
      const remedy = "Move them, or set connected = false and apply that first";
      throw new Error(`It still has ${quoteAll(vms.slice(0, 10))}, which would leave vCenter with it. ${remedy}.`);
    }
    if (state !== "disconnected") await gate.task("DisconnectHost_Task", ref, {}, { signal });
    // A standalone host goes with the compute resource that wraps it.
    await unlessGone(
      gate.task("Destroy_Task", live.parent?.type === "ComputeResource" ? live.parent : ref, {}, { signal }),
    );
  },
  import: {
    syntax: "host-42",
    async find(id, { vc }) {
      const live = await propertiesOf(vc, "HostSystem", id, ["name", "parent", "runtime.connectionState"]);
      const datacenter = live.parent?.type === "ComputeResource" ? await datacenterIdOf(vc, id) : undefined;
      const services = live["runtime.connectionState"] === "connected" ? [{ ntpd: [await readNtp(vc, id)] }] : [];
      return { id, hostname: live.name, datacenter, services };
    },
  },
});

async function datacenterIdOf(vc: Client, id: string): Promise<string> {
  return (await datacenterOf(vc, moRef("HostSystem", id))).ref.value;
}
