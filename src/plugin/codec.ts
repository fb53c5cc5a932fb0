import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";
import { mapRecord } from "../schema/records.ts";
import { type Type, UNKNOWN, type Value } from "../schema/value.ts";

const PACKED_UNKNOWN = new ExtData(0, new Uint8Array(1));

// The decoder refuses the map key `__proto__`, which a user may well write. It travels through the decoder
// under a name that no UTF-8 text decodes to.
const PROTO = "__proto__";
const PROTO_ALIAS = "\ud800proto";

const decoder = new Decoder({
  useBigInt64: true,
  // The library's own text decoding drops a byte order mark, after which a plan would differ from its configuration.
  rawStrings: true,
  keyDecoder: {
    canBeCached: () => true,
    decode(bytes: Uint8Array, offset: number, length: number): string {
      const key = textOf(bytes, offset, length);
      return key === PROTO ? PROTO_ALIAS : key;
    },
  },
});
const encoder = new Encoder();

export function decodeValue(type: Type, bytes: Uint8Array): Value {
  return fromWire(type, decoder.decode(bytes));
}

export function encodeValue(type: Type, value: Value): Uint8Array {
  return encoder.encode(toWire(type, value));
}

export function textOf(bytes: Uint8Array, offset = 0, length = bytes.length): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset + offset, length).toString();
}

function fromWire(type: Type, wire: unknown): Value {
  if (wire === null || wire === undefined) return null;
  // Every extension is an unknown. Some carry refinements, such as a known prefix, which no plan has to honour.
  if (wire instanceof ExtData) return UNKNOWN;
  if (type === "string") return textOf(wire as Uint8Array);
  // A number comes as an integer, as a float if that is exact, and otherwise as decimal text.
  if (type === "number") return Number(wire instanceof Uint8Array ? textOf(wire) : wire);
  if (type === "bool") return wire as boolean;
  if (type[0] === "object")
    return mapRecord(type[1], (field, name) => fromWire(field, (wire as Record<string, unknown>)[name]));
  const element = type[1];
  if (type[0] !== "map") return (wire as unknown[]).map((item) => fromWire(element, item));
  return Object.fromEntries(
    Object.entries(wire).map(([key, item]) => [key === PROTO_ALIAS ? PROTO : key, fromWire(element, item)]),
  );
}

function toWire(type: Type, value: Value | undefined): unknown {
  if (value === null || value === undefined) return null;
  if (value === UNKNOWN) return PACKED_UNKNOWN;
  if (type === "number") return numberToWire(value as number);
  if (typeof type === "string") return value;
  if (type[0] === "object")
    return mapRecord(type[1], (field, name) => toWire(field, (value as Record<string, Value>)[name]));
  const element = type[1];
  if (type[0] !== "map") return (value as Value[]).map((item) => toWire(element, item));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toWire(element, item)]));
}

/** Terraform's 0.1 is more precise than a float's, so only its decimal text compares equal. It has no NaN. */
function numberToWire(value: number): number | string | null {
  if (Number.isNaN(value)) return null;
  return Number.isSafeInteger(value) || !Number.isFinite(value) ? value : String(value);
}
