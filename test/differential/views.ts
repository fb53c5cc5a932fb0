// The server and the state in a form that does not depend on one server's ids, or on the order of a run's requests.
import { mapRecord } from "../../src/schema/records.ts";
import { incumbentSchema } from "../support/incumbent.ts";
import { slotOf } from "./names.ts";

/** A server's own bookkeeping, and properties that only repeat others. */
const BOOKKEEPING = new Set(
  `self recentTask availableField value effectiveRole declaredAlarmState layout layoutEx storage summary capability
   environmentBrowser configManager browser configuration permission disabledMethod`.split(/\s+/),
);
/** Counters and clocks, at any depth. */
const COUNTERS = /^(changeVersion|configVersion|generationId|contentId|portKey|connectionCookie|portKeys|freeSpace)$/;
/** The first of these that the elements of a list have tells them apart, whatever their order. */
const IDENTITIES = ["name", "nicType", "zone", "location", "licenseKey", "principal", "key", "vm", "id"];

const keyed = (list, keyOf, change = (it) => it) =>
  Object.fromEntries((list ?? []).map((it) => [keyOf(it), change(it)]));

function unordered(value) {
  if (typeof value !== "object" || value === null) return value;
  if (value._typeName === "ManagedObjectReference") return value.value;
  if (!Array.isArray(value)) {
    const kept = Object.entries(value).filter(([name]) => !COUNTERS.test(name));
    return Object.fromEntries(kept.map(([name, part]) => [name, unordered(part)]));
  }
  const list = value.map(unordered);
  if (value[0]?._typeName === "ManagedObjectReference") return keyed(list, (name) => `[${name}]`);
  const identity = IDENTITIES.find((name) => list.length > 0 && list.every((it) => typeof it?.[name] === "string"));
  const record = identity && keyed(list, (it) => `[${it[identity]}]`);
  return record && Object.keys(record).length === list.length ? record : list;
}

function withSlots(config, policies) {
  const devices = config.hardware.device;
  const slot = (key) => `[${slotOf(devices, key)}]`;
  const placed = ({ key, controllerKey, device, deviceInfo, ...rest }) => ({ ...rest, policy: policies?.[key] });
  return {
    ...config,
    policy: policies?.[0],
    hardware: { ...config.hardware, device: keyed(devices, ({ key }) => slot(key), placed) },
  };
}

const withoutKeys = (rules) => rules?.map(({ key, ...rule }) => rule);

/** What matters of the types whose objects hold ids of their own, or a great deal else. */
const ESSENCE = {
  VirtualMachine: ({ config, guest, snapshot, runtime, ...rest }, { survey }, moid) => ({
    ...rest,
    config: withSlots(config, survey.policies[moid]),
    guest: {
      hostName: guest.hostName,
      net: keyed(
        guest.net,
        (it) => `[${it.macAddress}]`,
        (it) => it.ipAddress,
      ),
    },
    runtime: { host: runtime.host, powerState: runtime.powerState, featureMask: runtime.featureMask },
    snapshots: snapshot?.rootSnapshotList.map(({ id, ...each }) => each),
  }),
  HostSystem: ({ config, runtime, parent, datastore, customValue }) => ({
    ...{ parent, datastore, customValue, state: [runtime.connectionState, runtime.inMaintenanceMode] },
    ...{ network: config.network, lockdown: config.lockdownMode, service: config.service, time: config.dateTimeInfo },
  }),
  HostVirtualNicManager: ({ info }) =>
    keyed(
      info.netConfig,
      (it) => it.nicType,
      (it) => it.selectedVnic,
    ),
  ClusterComputeResource: ({ configurationEx: all, ...rest }) => ({
    ...rest,
    configurationEx: { ...all, rule: withoutKeys(all.rule) },
  }),
  StoragePod: ({ podStorageDrsEntry, ...rest }) => {
    const { podConfig, vmConfig } = podStorageDrsEntry.storageDrsConfig;
    return { ...rest, vmConfig, podConfig: { ...podConfig, rule: withoutKeys(podConfig.rule) } };
  },
  Datastore: ({ info, host, ...rest }) => ({
    ...rest,
    info: { nas: info.nas, extents: info.vmfs?.extent },
    host: host?.map(({ key, mountInfo }) => ({ key, accessMode: mountInfo.accessMode })),
  }),
  CustomFieldsManager: ({ field }) => ({ field: withoutKeys(field) }),
  AuthorizationManager: ({ roleList }) => ({
    roles: keyed(
      roleList,
      (it) => `[${it.name}]`,
      (it) => it.privilege?.toSorted(),
    ),
  }),
  VirtualMachineSnapshot: () => ({}),
};

/** By type and then by name. */
export function serverView(names) {
  const { objects, tagged, Category, Tag, Library, besides } = names.survey;
  const view = {};
  for (const [moid, object] of Object.entries(objects)) {
    const { type } = object.self;
    // vcsim puts its own VMs on a random host.
    if (/^DC0_.*_VM\d$/.test(object.name)) continue;
    const own = Object.fromEntries(Object.entries(object).filter(([name]) => !BOOKKEEPING.has(name)));
    own.customValue = keyed(
      object.customValue,
      ({ key }) => `[${names.of(key)}]`,
      ({ value }) => value,
    );
    view[type] ??= {};
    view[type][`[${moid}]`] = ESSENCE[type]?.(own, names, moid) ?? own;
  }
  const listed = (list) =>
    keyed(
      list,
      (it) => `[${it}]`,
      () => true,
    );
  const byKey = (record, change) =>
    keyed(
      Object.keys(record),
      (key) => `[${key}]`,
      (key) => change(record[key], key),
    );
  const grant = ({ roleId, propagate, group }) => ({ role: names.roles.get(String(roleId)), propagate, group });
  return unordered(
    names.named({
      ...view,
      ...besides,
      ...Object.fromEntries(
        ["specifications", "vsan", "clusterSettings", "namespaces"].map((name) => [
          name,
          byKey(besides[name], (it) => it),
        ]),
      ),
      files: byKey(besides.files, listed),
      permissions: keyed(besides.permissions, (it) => `[${it.entity?.value} ${it.principal}]`, grant),
      categories: byKey(Category, (it) => ({ ...it, associable_types: it.associable_types?.toSorted() })),
      tags: byKey(Tag, (it, id) => ({ ...it, on: listed(tagged[id]) })),
      libraries: byKey(Library, ({ Item, Subs, VMTX, ...it }) => ({ ...it, items: byKey(Item ?? {}, (item) => item) })),
    }),
  );
}

/** The numbers in a state that the server chose. */
function withoutNumbers(type, state, names) {
  const role = (id) => `«role ${names.roles.get(id)}»`;
  const devices = names.survey.objects[state.moid]?.config?.hardware.device ?? [];
  const slotted = (blocks) => blocks?.map((block) => ({ ...block, key: slotOf(devices, block.key) }));
  const attributes = state.custom_attributes;
  return {
    ...state,
    ...(attributes && {
      custom_attributes: keyed(
        Object.keys(attributes),
        (key) => names.of(key),
        (key) => attributes[key],
      ),
    }),
    ...(type === "vsphere_custom_attribute" && { id: names.of(state.id) }),
    ...(type === "vsphere_host_thumbprint" && { port: names.of(`${state.address}:${state.port}`) }),
    ...(type === "vsphere_guest_os_customization" && { change_version: typeof state.change_version }),
    ...(type === "vsphere_role" && { id: role(state.id) }),
    ...(state.permissions && { permissions: state.permissions.map((it) => ({ ...it, role_id: role(it.role_id) })) }),
    ...(state.disk && {
      disk: slotted(state.disk),
      network_interface: slotted(state.network_interface),
      cdrom: slotted(state.cdrom),
    }),
  };
}

const sorted = (set) => set.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));

function inType([, element], value) {
  if (element?.[0] !== "object" || !Array.isArray(value)) return value;
  return value.map((it) => mapRecord(element[1], (_, name) => it[name]));
}

/** Only the attributes that the incumbent has, with sets in one order. */
function inSchema({ attributes = {}, block_types: blocks = {} }, state) {
  const ordered = (kind, value) => (kind === "set" && value ? sorted(value) : value);
  return {
    ...mapRecord(attributes, ({ type }, name) => ordered(type[0], inType(type, state[name]))),
    ...mapRecord(blocks, ({ nesting_mode, block }, name) =>
      Array.isArray(state[name])
        ? ordered(
            nesting_mode,
            state[name].map((it) => inSchema(block, it)),
          )
        : state[name],
    ),
  };
}

export function stateView(address, state, names) {
  const [, data, type] = /^(data\.)?(\w+)/.exec(address);
  const { block } = incumbentSchema[data ? "data_source_schemas" : "resource_schemas"][type];
  const view = inSchema(block, names.named(withoutNumbers(type, state, names)));
  // Their order is one difference, and not one in each of their attributes.
  for (const [name, identity] of Object.entries({ disk: "key", permissions: "user_or_group" })) {
    if (!view[name]) continue;
    view[`${name}_order`] = view[name].map((it) => it[identity]);
    view[name] = keyed(view[name], (it) => `[${it[identity]}]`);
  }
  return view;
}
