/** Writes requests in the order, and with only the fields, that the server's version declares. */
import { escapeXml } from "../../xml/text.ts";
import { UnsupportedError } from "../errors.ts";
import { type MoRef, Typed } from "../values.ts";
import { itemTypeOf, NUMBER_TYPES, TEXT_TYPES } from "./decode.ts";
import { dataType, type Entry, type Field } from "./table.ts";
import { type Dialect, releaseName } from "./versions.ts";

const MAX_LONG = 2n ** 63n - 1n;

/** What a server that predates a field behaves like, where that is not false, zero or empty. */
const IMPLIED: Record<string, unknown> = {
  sharing: "sharingNone",
  syncTimeWithHostAllowed: true,
};

function isDefault(name: string, value: unknown): boolean {
  if (value === undefined) return true;
  if (Object.hasOwn(IMPLIED, name)) return value === IMPLIED[name];
  if (Array.isArray(value)) return value.length === 0;
  if (typeof value !== "object" || value === null) return !value;
  return Object.entries(value).every(([key, inner]) => key === "_type" || isDefault(key, inner));
}

function requireVersion(dialect: Dialect, since: string | undefined, feature: string): void {
  if (!dialect.has(since))
    throw new UnsupportedError(feature, `vSphere ${releaseName(since)} or later`, dialect.release);
}

function ownType(value: unknown, where: string): string {
  if (typeof value === "string" || typeof value === "boolean") return typeof value;
  if (typeof value === "number") return !Number.isInteger(value) ? "double" : value === (value | 0) ? "int" : "long";
  if (Array.isArray(value)) {
    const item = value.length > 0 ? ownType(value[0], where) : "string";
    return `ArrayOf${item.charAt(0).toUpperCase()}${item.slice(1)}`;
  }
  const { _type, type } = value as { _type?: string; type?: string };
  if (_type) return _type;
  if (type) return "ManagedObjectReference";
  throw new TypeError(`${where} is untyped, so its value needs a _type.`);
}

function numberText(value: unknown, type: string, where: string): string {
  if (type === "float" || type === "double") return String(value).replace("Infinity", "INF");
  if (typeof value !== "number" || !Number.isInteger(value)) throw new TypeError(`${where} must be a whole number.`);
  if (type === "int" && value !== (value | 0))
    throw new RangeError(`${where} cannot be ${value}: the limit is 2147483647.`);
  // The largest long, which servers use for "no limit", rounds up when it is read as a number.
  return String(value === Number(MAX_LONG) ? MAX_LONG : BigInt(value));
}

function encodeContent(value: unknown, type: string, where: string, dialect: Dialect): string {
  if (NUMBER_TYPES.has(type)) return numberText(value, type, where);
  if (type === "ManagedObjectReference") return escapeXml((value as MoRef).value, where);
  const item = itemTypeOf(type);
  if (item) return (value as unknown[]).map((each) => encodeElement(item, each, item, where, dialect)).join("");
  if (typeof value !== "object") return escapeXml(String(value), where);
  const entry = dataType(type);
  if (!entry) throw new TypeError(`${where} has the type ${type}, which is not in the API table.`);
  requireVersion(dialect, entry.since, type);
  return encodeFields(value as Record<string, unknown>, entry, dialect);
}

/** `where` names the field for errors. */
export function encodeElement(tag: string, given: unknown, declared: string, where: string, dialect: Dialect): string {
  const value = given instanceof Typed ? given.content : given;
  let type = declared;
  if (given instanceof Typed) type = given.wireType;
  else if (declared === "anyType") type = ownType(value, where);
  else if (typeof value === "object") type = (value as { _type?: string })._type ?? declared;

  let attributes = "";
  if (type !== declared) {
    const isBuiltIn = NUMBER_TYPES.has(type) || TEXT_TYPES.has(type) || type === "boolean";
    attributes += ` xsi:type="${isBuiltIn ? "xsd:" : ""}${type}"`;
  }
  if (type === "ManagedObjectReference") attributes += ` type="${escapeXml((value as MoRef).type, where)}"`;
  return `<${tag}${attributes}>${encodeContent(value, type, where, dialect)}</${tag}>`;
}

function encodeField(field: Field, value: unknown, owner: string, dialect: Dialect): string {
  if (value === undefined || value === null) return "";
  if (!dialect.has(field.since) && isDefault(field.name, value)) return "";
  const where = `${owner}.${field.name}`;
  requireVersion(dialect, field.since, where);
  const items = field.array ? (value as unknown[]) : [value];
  return items.map((item) => encodeElement(field.name, item, field.type, where, dialect)).join("");
}

function encodeFields(object: Record<string, unknown>, entry: Entry, dialect: Dialect): string {
  const owner = entry.name.replace(/^\w+\./, "");
  // Dropping a stray field would hide a subtype whose _type was forgotten.
  const stray = Object.keys(object).find(
    (key) => key !== "_type" && object[key] !== undefined && !entry.fields.has(key),
  );
  if (stray) throw new TypeError(`${owner} has no field ${stray}. A subtype must state its _type.`);
  let xml = "";
  for (const field of entry.fields.values()) xml += encodeField(field, object[field.name], owner, dialect);
  return xml;
}

export function encodeRequest(method: Entry, target: MoRef, args: object, dialect: Dialect, header = ""): string {
  const name = method.name.replace(/^\w+\./, "");
  requireVersion(dialect, method.since, name);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"',
    ' xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">',
    header && `<soapenv:Header>${header}</soapenv:Header>`,
    `<soapenv:Body><${name} xmlns="${dialect.namespace}">`,
    encodeElement("_this", target, "ManagedObjectReference", `The target of ${name}`, dialect),
    encodeFields({ ...args }, method, dialect),
    `</${name}></soapenv:Body></soapenv:Envelope>`,
  ].join("");
}
