import {
  type Controller,
  describeAppliance,
  mapNetworks,
  parseUrl,
  readDescriptor,
  selectOption,
  soleMachine,
} from "../../ovf/index.ts";
import { bool, int, objects, string, stringMap } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import { isEmpty } from "../../schema/value.ts";
import { dataSource } from "../define.ts";
import { httpDownload } from "./download.ts";
import { applianceOutputs, hardwareOutputs } from "./hardware-outputs.ts";
import { isWebAddress } from "./source-checks.ts";

const PASSED_ON = "It is kept for a VM to refer to, and does not affect what is read.";

const fields = {
  local_ovf_path: string({ doc: "The path of an .ovf or .ova.", conflicts: ["remote_ovf_url"] }),
  remote_ovf_url: string({ doc: "The URL of an .ovf or .ova. Only the descriptor is fetched.", check: isWebAddress }),
  allow_unverified_ssl_cert: bool({
    doc: "Accepts any certificate from that URL. Environment variable: `VSPHERE_ALLOW_UNVERIFIED_SSL`.",
  }),
  deployment_option: string({ doc: "The deployment option to describe. The appliance's default if left out." }),
  ovf_network_map: stringMap({ doc: "Network ids by the appliance's network name. An unknown name draws a warning." }),
  name: string({ doc: "A name for the VM. The appliance's own if left out." }),
  resource_pool_id: string({ doc: `A resource pool. ${PASSED_ON}` }),
  host_system_id: string({ doc: `A host. ${PASSED_ON}` }),
  datastore_id: string({ doc: `A datastore. ${PASSED_ON}` }),
  folder: string({ doc: `A VM folder. ${PASSED_ON}` }),
  disk_provisioning: string({ doc: `A disk format. ${PASSED_ON}` }),
  ip_allocation_policy: string({ doc: `An address policy. ${PASSED_ON}` }),
  ip_protocol: string({ doc: `An IP version. ${PASSED_ON}` }),
  enable_hidden_properties: bool({ doc: `Whether hidden properties may be set. ${PASSED_ON}`, default: false }),

  ...hardwareOutputs,
  annotation: string({ doc: "The appliance's notes.", computed: true }),
  alternate_guest_name: string({ doc: "The operating system's name, where `guest_id` has none.", computed: true }),
  cpu_hot_add_enabled: bool({ doc: "Whether processors can be added while it runs.", computed: true }),
  cpu_hot_remove_enabled: bool({ doc: "Whether processors can be removed while it runs.", computed: true }),
  memory_hot_add_enabled: bool({ doc: "Whether memory can be added while it runs.", computed: true }),
  nested_hv_enabled: bool({ doc: "Whether the guest can run a hypervisor.", computed: true }),
  cpu_performance_counters_enabled: bool({ doc: "Whether the guest sees performance counters.", computed: true }),
  swap_placement_policy: string({ doc: "Where its swap file goes; empty if it does not say.", computed: true }),
  scsi_controller_count: int({ doc: "How many SCSI controllers it has.", computed: true }),
  sata_controller_count: int({ doc: "How many SATA controllers it has.", computed: true }),
  nvme_controller_count: int({ doc: "How many NVMe controllers it has.", computed: true }),
  ide_controller_count: int({ doc: "How many IDE controllers it has.", computed: true }),
  deployment_options: objects("list", {
    doc: "The sizes or variants that it offers.",
    fields: {
      id: string({ doc: "The value for `deployment_option`.", computed: true }),
      label: string({ doc: "Its title.", computed: true }),
      description: string({ doc: "What it is for.", computed: true }),
      default: bool({ doc: "Whether it applies when none is chosen.", computed: true }),
    },
  }),
};

export const ovfTemplateLookup = dataSource({
  type: "vsphere_ovf_vm_template",
  doc: "Describes an OVF or OVA appliance from its descriptor alone: it needs no host, datastore or network.",
  fields,
  validate({ local_ovf_path, remote_ovf_url }, report) {
    if (!isEmpty(local_ovf_path) || !isEmpty(remote_ovf_url)) return;
    report.error("Missing required argument", "Set local_ovf_path or remote_ovf_url.");
  },
  async read(query, { vc, signal, report }) {
    const allowUnverifiedTls =
      query.allow_unverified_ssl_cert ?? /^(1|t|true)$/i.test(process.env.VSPHERE_ALLOW_UNVERIFIED_SSL ?? "");
    const access = { download: httpDownload({ vc, allowUnverifiedTls }), signal };
    const descriptor = await (query.local_ovf_path
      ? blaming("local_ovf_path", readDescriptor(query.local_ovf_path, access))
      : blaming("remote_ovf_url", readDescriptor(parseUrl(query.remote_ovf_url ?? ""), access)));
    const chosen = async (): Promise<string | undefined> =>
      selectOption(descriptor, query.deployment_option || undefined);
    const appliance = describeAppliance(descriptor, { deploymentOption: await blaming("deployment_option", chosen()) });
    const { annotation, hardware } = soleMachine(appliance);
    const name = query.name || appliance.name;

    // Nothing here is an error, since the VM's network_interface blocks may yet settle what the map leaves open.
    const map = query.ovf_network_map ?? {};
    const { warnings, errors } = mapNetworks({ networks: appliance.networks, map, interfaces: [] });
    for (const { mapKey: key, message } of [...errors, ...warnings]) {
      if (key !== undefined) report.warn(`${name} has no network "${key}"`, message, ["ovf_network_map", { key }]);
    }

    const count = (kind: Controller["kind"]): number => hardware.controllers.filter((it) => it.kind === kind).length;
    const defaultOption = selectOption(descriptor, undefined);
    return {
      ...applianceOutputs(appliance),
      id: name,
      name,
      allow_unverified_ssl_cert: allowUnverifiedTls,
      annotation,
      alternate_guest_name: /^otherGuest(64)?$/.test(hardware.guestId ?? "") ? hardware.guestName : "",
      cpu_hot_add_enabled: hardware.cpuHotAdd,
      cpu_hot_remove_enabled: hardware.cpuHotRemove,
      memory_hot_add_enabled: hardware.memoryHotAdd,
      nested_hv_enabled: hardware.nestedHv,
      cpu_performance_counters_enabled: hardware.cpuPerformanceCounters,
      swap_placement_policy: hardware.swapPlacement ?? "",
      scsi_controller_count: count("scsi"),
      sata_controller_count: count("sata"),
      nvme_controller_count: count("nvme"),
      ide_controller_count: count("ide"),
      deployment_options: descriptor.deploymentOptions.map(({ id, label, description }) => ({
        id,
        label,
        description,
        default: id === defaultOption,
      })),
    };
  },
});
