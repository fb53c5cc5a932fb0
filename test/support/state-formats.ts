import { isEmpty } from "../../src/schema/value.ts";
import { incumbentSchema } from "./incumbent.ts";
import { instancesOf } from "./terraform.ts";

/** Parts of a value that the server makes up afresh in each run. What surrounds them must still match. */
const GENERATED = [
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "<uuid>"],
  [/\b(vm|host|datastore|network|dvportgroup|dvs|datacenter|resgroup|group|folder|domain)-([a-z]?)\d+\b/g, "$1-$2<n>"],
  [/\b00:(0c:29|50:56)(:[0-9a-f]{2}){3}\b/g, "<mac>"],
  [/\b198\.1[89]\.\d+\.\d+\b/g, "<guest address>"],
  [/\bpci:0:\d+/g, "pci:0:<slot>"],
];

/** Attributes of which only the type is compared. */
const VOLATILE = [
  /\.change_version$/, // a timestamp
  /^vsphere_virtual_disk\.\w+\.size$/, // recorded as 0, because plain vcsim reports no capacity
  /\.(disk|network_interface|cdrom)\.key$/, // the server numbers devices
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
  if (isEmpty(theirs) && isEmpty(ours)) return [];
  if (VOLATILE.some((pattern) => pattern.test(path.replace(/\[[^\]]*\]/g, ""))) && typeof theirs === typeof ours)
    return [];
  // Plain vcsim reports 0 shares where the sandbox works them out from the level.
  if (path.endsWith("_share_count") && theirs === 0 && typeof ours === "number") return [];
  const [kind, inner] = type;
  if (kind === "object" && theirs && ours) {
    return Object.keys(inner).flatMap((name) => differences(inner[name], theirs[name], ours[name], `${path}.${name}`));
  }
  if ((kind === "list" || kind === "set") && theirs?.length === ours?.length) {
    const ordered = (items) => (kind === "set" ? items.toSorted((a, b) => masked(a).localeCompare(masked(b))) : items);
    const [left, right] = [ordered(theirs), ordered(ours)];
    return left.flatMap((item, index) => differences(inner, item, right[index], `${path}[${index}]`));
  }
  return masked(theirs) === masked(ours) ? [] : [`${path} is ${masked(ours)}, not ${masked(theirs)}`];
}

function masked(value) {
  return GENERATED.reduce((text, [pattern, mask]) => text.replace(pattern, mask), JSON.stringify(value ?? null));
}
