import { isEmpty } from "../../src/schema/value.ts";
import { incumbentSchema } from "../support/incumbent.ts";
import { instancesOf } from "../support/terraform.ts";

/** Parts of a value that the server makes up afresh in each run. What surrounds them must still match. */
const GENERATED = [
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "<uuid>"],
  [
    /\b(vm|host|datastore|network|dvportgroup|dvs|datacenter|resgroup|group|folder|domain|snapshot|alarm)-([a-z]?)\d+\b/g,
    "$1-$2<n>",
  ],
  [/\b00:(0c:29|50:56)(:[0-9a-f]{2}){3}\b/g, "<mac>"],
  [/\b198\.1[89]\.\d+\.\d+\b/g, "<guest address>"],
  [/https:\/\/[^/]+(?=\/cls\/)/g, "https://<server>"],
  [/\bpci:0:\d+/g, "pci:0:<slot>"],
  [/https:\/\/(127\.0\.0\.1:\d+|vcenter\.test)\//g, "https://<server>/"],
  [/\d{4}-\d\d-\d\d [\d:.]+ \+0000 UTC/g, "<time>"],
];

const always = () => true;
const sameType = (theirs, ours) => typeof theirs === typeof ours;
const recordedEmpty = (theirs, ours) => isEmpty(theirs) && sameType(theirs, ours);
const same = (part) => (theirs, ours) => masked(part(theirs ?? {}).sort()) === masked(part(ours ?? {}).sort());

/** Differences that are not ours: an attribute's path without its indexes, and when it may differ. Give the reason. */
const EXEMPT = [
  [/^data\.vsphere_alarm\.\w+\.enabled$/, always], // the incumbent never reads it
  [/\.allow_unverified_ssl_cert$/, sameType], // recorded with VSPHERE_ALLOW_UNVERIFIED_SSL set
  [/^data\.vsphere_ovf_vm_template\.\w+\.firmware$/, recordedEmpty], // vcsim leaves the default unset
  [/\.change_version$/, sameType], // a timestamp
  [/\.scale_descendants_shares$/, recordedEmpty], // plain vcsim drops it
  [/^vsphere_host_port_group\.\w+\.computed_policy$/, recordedEmpty], // vcsim computes none
  [
    /^vsphere_host_port_group\.\w+\.(check_beacon|failback|notify_switches|shaping_enabled)$/,
    (theirs, ours) => !theirs && !ours,
  ], // null inherits
  [/^data\.vsphere_host_thumbprint\.\w+\.(id|port)$/, sameType], // each server has its own certificate and port
  [/\.(disk|network_interface|cdrom)\.key$/, sameType], // the server numbers devices
  [/^data\.vsphere_datastore\.\w+\.stats$/, same(Object.keys)], // free space
  [/\.custom_attributes$/, same(Object.values)], // the server numbers the keys
  [/\bvsphere_(custom_attribute|role)\.\w+\.id$/, (theirs, ours) => [theirs, ours].every((id) => /^-?\d+$/.test(id))], // numbered in order of arrival
  [/\.permissions\.role_id$/, (theirs, ours) => [theirs, ours].every((id) => /^\d+$/.test(id))], // likewise, unless built in
  [/^data\.vsphere_compute_cluster_host_group\.\w+\.host_system_ids$/, sameType], // the incumbent lists the whole cluster
  [/\.(installer|worker|tuned)\.(default_ip_address|guest_ip_addresses|vmware_tools_status)$/, always], // no wait for these guests
  [/\.guest_ip_addresses$/, (theirs, ours) => theirs.every((it) => masked(ours).includes(masked(it)))], // vcsim reports fixed IPv4 only
  [/_share_count$/, recordedEmpty], // vcsim derives no count from a level
  [/^vsphere_virtual_disk\.\w+\.size$/, recordedEmpty], // vcsim reports no capacity
  [/^data\..*\.(boot_retry_delay|swap_placement_policy|tools_upgrade_policy)$/, recordedEmpty], // vcsim leaves them unset
  [/^data\..*\.(sync_time_with_host|run_tools_scripts_\w+)$/, recordedEmpty], // likewise
  [/\.vapp_transport$/, recordedEmpty], // vcsim drops it
  [/\.(appliance|cache)\.disk\.path$/, sameType], // the server names an appliance's files
  [/\.appliance\.disk\.(disk_sharing|io_limit|io_share_level)$/, recordedEmpty], // vcsim's imported disks lack them
  [/^data\..*\.appliance\.disks\.thin_provisioned$/, sameType], // vcsim imports every disk as thin
  [/\.reboot_required$/, recordedEmpty], // the incumbent never plans a restart, and resets this as it restarts
];

/** Where our state differs from the `resources` that the incumbent stored. Attributes that it lacks do not count. */
export function stateDifferences(resources, state) {
  const ours = instancesOf(state);
  return resources.flatMap((resource) => {
    const schemas = resource.mode === "data" ? incumbentSchema.data_source_schemas : incumbentSchema.resource_schemas;
    const type = typeOfBlock(schemas[resource.type].block);
    return Object.entries(instancesOf({ resources: [resource] })).flatMap(([address, theirs]) => {
      if (!ours[address]) return `${address} is missing`;
      return differences(type, theirs.attributes, ours[address].attributes, address);
    });
  });
}

function typeOfBlock({ attributes = {}, block_types: blocks = {} }) {
  const types = [
    ...Object.entries(attributes).map(([name, { type }]) => [name, type]),
    ...Object.entries(blocks).map(([name, nested]) => [name, [nested.nesting_mode, typeOfBlock(nested.block)]]),
  ];
  return ["object", Object.fromEntries(types)];
}

function differences(type, theirs, ours, path) {
  // The incumbent fills in some empty values only at its first refresh.
  if (isEmpty(theirs) && isEmpty(ours) && (theirs === null || ours !== null)) return [];
  const attribute = path.replace(/\[[^\]]*\]/g, "");
  if (EXEMPT.some(([pattern, mayDiffer]) => pattern.test(attribute) && mayDiffer(theirs, ours))) return [];
  const [kind, inner] = type;
  if (kind === "object" && theirs && ours) {
    return Object.keys(inner).flatMap((name) => differences(inner[name], theirs[name], ours[name], `${path}.${name}`));
  }
  if ((kind === "list" || kind === "set") && theirs?.length === ours?.length) {
    // The incumbent sorts a VM's disks by slot, against the configuration's order.
    const rank = kind === "set" ? masked : (item) => (path.endsWith(".disk") ? item.label : "");
    const ordered = (items) => items.toSorted((a, b) => rank(a).localeCompare(rank(b)));
    const [left, right] = [ordered(theirs), ordered(ours)];
    return left.flatMap((item, index) => differences(inner, item, right[index], `${path}[${index}]`));
  }
  return masked(theirs) === masked(ours) ? [] : [`${path} is ${masked(ours)}, not ${masked(theirs)}`];
}

function masked(value) {
  return GENERATED.reduce((text, [pattern, mask]) => text.replace(pattern, mask), JSON.stringify(value ?? null));
}

/** Values by which state points at something on one particular server. */
const POINTERS = /^(id|key|device_address|change_version|custom_attributes)$/;

/**
 * The state that the incumbent would have stored had it made what `state` describes: its recorded `resources`,
 * private state included, with only the ids that the server makes up replaced by this server's.
 */
export function asIncumbentState(resources, state) {
  const ours = instancesOf(state);
  const translated = resources
    .filter(({ mode }) => mode === "managed")
    .map((resource) => {
      const type = typeOfBlock(incumbentSchema.resource_schemas[resource.type].block);
      const instances = Object.entries(instancesOf({ resources: [resource] })).map(([address, instance]) => ({
        ...instance,
        attributes: withOurIds(type, instance.attributes, ours[address]?.attributes, ""),
      }));
      return { ...resource, instances };
    });
  return { ...state, resources: translated };
}

function withOurIds(type, theirs, ours, name) {
  if (isEmpty(theirs) || isEmpty(ours)) return theirs;
  const [kind, inner] = type;
  if (kind === "object") {
    return Object.fromEntries(
      Object.keys(theirs).map((key) => [key, withOurIds(inner[key], theirs[key], ours[key], key)]),
    );
  }
  if (kind === "list" && inner[0] === "object") {
    const partnerOf = (item, index) => (name === "disk" ? ours.find(({ label }) => label === item.label) : ours[index]);
    return theirs.map((item, index) => withOurIds(inner, item, partnerOf(item, index), ""));
  }
  if (kind === "set" && inner[0] === "object") {
    const unused = [...ours];
    return theirs.map((item) => {
      const index = unused.findIndex((candidate) => differences(inner, item, candidate, "").length === 0);
      return index < 0 ? item : withOurIds(inner, item, unused.splice(index, 1)[0], "");
    });
  }
  return POINTERS.test(name) || differences(type, theirs, ours, "").length === 0 ? ours : theirs;
}
