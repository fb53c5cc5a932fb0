// Two servers make up different ids for the same thing. Each id gets a name, «like this», that holds on both.
import { ofType } from "./survey.ts";

const HEX = "[0-9a-f]";
const UUID = `${HEX}{8}(?:-${HEX}{4}){3}-${HEX}{12}`;
const IDS = new RegExp(
  [
    `urn:vmomi:\\w+:${UUID}:GLOBAL`,
    UUID,
    `${HEX}{2}(?:[ -]${HEX}{2}){15}`, // a switch's UUID
    `\\b${HEX}{2}(?::${HEX}{2}){5}\\b`,
    '/[^" ]*/govcsim-[^" ]*', // where a datastore keeps its files
    "(?:http://)?127\\.0\\.0\\.1:\\d+",
    "\\b[a-z]+-[a-z]?\\d+(?![a-z\\d]|-[a-f\\d]{4}-)(?::-?\\d+\\b)?", // a moid, and perhaps the key of one of its rules
  ].join("|"),
  "gi",
);
/** What is made up anew each time, and is no object's id. */
const VOLATILE = [
  [new RegExp(UUID, "gi"), "«uuid»"],
  [/\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+(Z| \+0000 UTC( m=\+[\d.]+)?)/g, "«time»"],
  [/(?<=DVUplinks-)\d+/g, "«number»"],
  [/\b[0-9A-F]{2}(:[0-9A-F]{2}){19}\b/g, "«thumbprint»"],
  [/\b198\.1[89]\.\d+\.\d+\b/g, "«guest address»"],
];

const isCard = (device) => "macAddress" in device;
const rulesOf = (it) => it.configurationEx?.rule ?? it.podStorageDrsEntry?.storageDrsConfig.podConfig.rule ?? [];

/** A device's place, since its key depends on the order of the requests. */
export function slotOf(devices, key) {
  const device = devices.find((each) => each.key === key);
  if (!device) return key;
  if (isCard(device)) return `card ${devices.filter((it) => isCard(it) && it.unitNumber < device.unitNumber).length}`;
  if ("busNumber" in device)
    return `${"sharedBus" in device && "scsiCtlrUnitNumber" in device ? "SCSI" : device._typeName} ${device.busNumber}`;
  return `${device._typeName} ${slotOf(devices, device.controllerKey) ?? ""}:${device.unitNumber ?? ""}`;
}

export class Names {
  #names = new Map();
  #ids = new Map();

  constructor(survey, addresses) {
    this.survey = survey;
    for (const [name, address] of Object.entries(addresses)) this.#add(address, name);
    for (const object of Object.values(survey.objects)) this.#addObject(object);
    for (const { id, name } of Object.values(survey.Category)) this.#add(id, `category ${name}`);
    for (const { id, name, category_id } of Object.values(survey.Tag))
      this.#add(id, `tag ${survey.Category[category_id].name}/${name}`);
    for (const library of Object.values(survey.Library)) {
      this.#add(library.id, `library ${library.name}`);
      for (const { id, name } of Object.values(library.Item ?? {})) this.#add(id, `item ${library.name}/${name}`);
    }
    for (const { profileId, name } of survey.besides.storagePolicies) this.#add(profileId.uniqueId, `policy ${name}`);
    for (const { key, name } of ofType(survey, "CustomFieldsManager")[0].field ?? [])
      this.#add(key, `attribute ${name}`);
    this.roles = new Map(ofType(survey, "AuthorizationManager")[0].roleList.map((it) => [String(it.roleId), it.name]));
  }

  #add(id, name) {
    if (id === undefined) return;
    this.#names.set(String(id), `«${name}»`);
    this.#ids.set(`«${name}»`, String(id));
  }

  #addObject(object) {
    const { type, value } = object.self;
    if (type === "Alarm") return this.#add(value, `alarm ${object.info.name}`);
    if (!object.name) return;
    const path = this.pathOf(value);
    this.#add(value, path || "/");
    this.#add(object.uuid ?? object.config?.uuid, `${path} uuid`);
    this.#add(object.configManager?.virtualNicManager?.value, `${path} adapters`);
    for (const { key, name } of rulesOf(object)) this.#add(`${value}:${key}`, `${path} rule ${name}`);
    if (type === "Datastore") this.#add(object.summary.url, `${path} url`);
    if (type !== "VirtualMachine") return;
    this.#add(object.config.instanceUuid, `${path} instance`);
    for (const { snapshot, name } of object.snapshot?.rootSnapshotList ?? [])
      this.#add(snapshot.value, `${path}@${name}`);
    const devices = object.config.hardware.device;
    for (const device of devices) {
      const made = isCard(device) ? device.addressType !== "manual" && device.macAddress : device.backing?.uuid;
      if (made) this.#add(made, `${path} ${slotOf(devices, device.key)}`);
    }
  }

  pathOf(moid) {
    const { parent, parentVApp, name } = this.survey.objects[moid];
    const holder = parent ?? parentVApp;
    return holder ? `${this.pathOf(holder.value)}/${name}` : "";
  }

  /** The name of an id that is too plain to be found in a text, such as an attribute's key. */
  of(id) {
    return this.#names.get(String(id)) ?? id;
  }

  /** A copy with names for ids. */
  named(data) {
    const inJson = (id) => JSON.stringify(this.of(id)).slice(1, -1);
    const text = JSON.stringify(data).replace(IDS, inJson);
    return JSON.parse(VOLATILE.reduce((so, [pattern, mask]) => so.replace(pattern, mask), text));
  }

  /** The JSON of a configuration, with this server's ids for names. */
  resolved(blocks) {
    return JSON.stringify(blocks).replace(/«[^»]*»/g, (name) => this.#ids.get(name) ?? missing(name));
  }
}

function missing(name) {
  throw new Error(`The sandbox has nothing named ${name}.`);
}
