import { isIP } from "node:net";
import { quoted } from "./error.ts";

export interface PropertyType {
  readonly kind: "string" | "password" | "int" | "real" | "boolean" | "ip" | "expression";
  /** Bounds on a text's length or a number's value. They are text because a uint64 does not fit a number. */
  readonly min?: string | undefined;
  readonly max?: string | undefined;
  readonly choices?: readonly string[] | undefined;
}

const MAX_LENGTH = 65_535;
const INTEGER = /^[+-]?\d+$/;
const REAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** VMware's qualifiers whose value vCenter computes from a network's IP pool. */
const COMPUTED = /\b(AutoIp|Net|Netmask|Subnet|Gateway|DomainName|SearchPath|HostPrefix|Dns|HttpProxy)\(|\bVimIp\b/;

function parseChoices(list: string): string[] {
  return [...list.matchAll(/"((?:\\.|[^"\\])*)"|[^\s,"]+/g)].map(
    ([bare, inQuotes]) => inQuotes?.replace(/\\(.)/g, "$1") ?? bare,
  );
}

function integerRange(bits: number, signed: boolean): { min: string; max: string } {
  const span = 1n << BigInt(signed ? bits - 1 : bits);
  return { min: String(signed ? -span : 0), max: String(span - 1n) };
}

/** From a descriptor's `type`, `qualifiers` and `password` attributes. */
export function typeFromOvf(type: string, qualifiers: string, password: boolean): PropertyType {
  const valueMap = /ValueMap\s*\{(.*)\}/s.exec(qualifiers);
  const choices = valueMap ? parseChoices(valueMap[1] ?? "") : undefined;
  const others = valueMap ? qualifiers.replace(valueMap[0], "") : qualifiers;
  const bound = (name: string): string | undefined => new RegExp(`${name}\\s*\\(\\s*([^)\\s]+)`).exec(others)?.[1];

  if (password) return { kind: "password", min: bound("MinLen"), max: bound("MaxLen") };
  if (type === "boolean") return { kind: "boolean" };
  if (type.startsWith("real")) return { kind: "real", min: bound("MinValue"), max: bound("MaxValue"), choices };
  const integer = /^([us]?)int(8|16|32|64)?$/.exec(type);
  if (integer) {
    const range = integerRange(Number(integer[2] ?? 32), integer[1] !== "u");
    return { kind: "int", min: bound("MinValue") ?? range.min, max: bound("MaxValue") ?? range.max, choices };
  }
  if (COMPUTED.test(others)) return { kind: "expression" };
  if (/\bIp\b/.test(others)) return { kind: "ip" };
  return { kind: "string", min: bound("MinLen"), max: bound("MaxLen"), choices };
}

/** From the API's `VAppPropertyInfo.type`, such as `string(1..63)`, `string["a", "b"]` or `ip:VM Network`. */
export function typeFromApi(type: string | undefined): PropertyType {
  const [, kind, rest = ""] = /^\s*([a-z]*)\s*(.*)$/s.exec(type ?? "") ?? [];
  const range = /^\(\s*(.*?)\s*\.\.\s*(.*?)\s*\)/.exec(rest);
  const bounds = range ? { min: range[1] || undefined, max: range[2] || undefined } : undefined;
  switch (kind) {
    case "boolean":
    case "ip":
    case "expression":
      return { kind };
    case "int":
      return { kind, ...(bounds ?? integerRange(32, true)) };
    case "real":
    case "password":
      return { kind, ...bounds };
    default:
      if (rest.startsWith("[")) return { kind: "string", choices: parseChoices(rest.slice(1, rest.lastIndexOf("]"))) };
      return { kind: "string", ...bounds };
  }
}

function describeRange({ min, max }: PropertyType): string {
  if (min !== undefined && max !== undefined) return `${min} to ${max}`;
  return min !== undefined ? `at least ${min}` : max !== undefined ? `at most ${max}` : "";
}

/** What the type accepts, as it reads after "must be". */
export function describeType(type: PropertyType): string {
  if (type.choices) return `one of ${quoted(type.choices)}`;
  const range = describeRange(type);
  switch (type.kind) {
    case "boolean":
      return "True or False";
    case "ip":
      return "an IP address";
    case "expression":
      return "text, or left for vCenter to compute";
    case "int":
    case "real":
      return `${type.kind === "int" ? "a whole number" : "a number"}${range && ` (${range})`}`;
    default:
      return `${type.kind === "password" ? "a password" : "text"}${range && ` of ${range} characters`}`;
  }
}

function within(value: number | bigint, { min, max }: PropertyType): boolean {
  const parse = (bound: string): number | bigint => (INTEGER.test(bound) ? BigInt(bound) : Number(bound));
  return !(min !== undefined && value < parse(min)) && !(max !== undefined && value > parse(max));
}

function accepts(type: PropertyType, value: string): boolean {
  if (type.choices) return type.choices.includes(value);
  switch (type.kind) {
    case "boolean":
      return /^(true|false)$/i.test(value);
    case "ip":
      return isIP(value) !== 0;
    case "int":
      return INTEGER.test(value) && within(BigInt(value), type);
    case "real":
      return REAL.test(value) && within(Number(value), type);
    default:
      return within([...value].length, type);
  }
}

/**
 * Why a value is refused ("must be …"), or undefined. An empty value selects the default, so it always passes.
 * The value is never repeated: secrets also travel in properties that are not marked as passwords.
 */
export function checkValue(type: PropertyType, value: string): string | undefined {
  if (value.length > MAX_LENGTH && [...value].length > MAX_LENGTH) return `must be at most ${MAX_LENGTH} characters`;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that XML cannot carry
  if (/[\x00-\x08\x0b\x0c\x0e-\x1f]/.test(value)) return "must not contain control characters";
  return value === "" || accepts(type, value) ? undefined : `must be ${describeType(type)}`;
}

/** The value as vSphere spells it: Terraform's `true` is its "True". */
export function canonicalValue(type: PropertyType, value: string): string {
  if (type.kind !== "boolean") return value;
  return /^true$/i.test(value) ? "True" : /^false$/i.test(value) ? "False" : value;
}
