import type { ProviderServer, TypeSchema } from "../engine/server.ts";
import { typeOf } from "../schema/fields.ts";
import { isWhollyKnown, type ObjectValue } from "../schema/value.ts";
import { decodeValue, encodeValue } from "./codec.ts";

interface Packed {
  msgpack: Uint8Array;
}

/** Converts the objects of one resource type to and from protocol messages. */
export interface Packer {
  pack(value: ObjectValue | null): Packed;
  unpack(packed: Packed | undefined): ObjectValue | null;
}

const packers = new WeakMap<TypeSchema, Packer>();

export function packerOf(schema: TypeSchema): Packer {
  let packer = packers.get(schema);
  if (!packer) {
    const type = typeOf(schema.fields);
    packer = {
      pack: (value) => ({ msgpack: encodeValue(type, value) }),
      unpack: (packed) => (packed?.msgpack.length ? (decodeValue(type, packed.msgpack) as ObjectValue | null) : null),
    };
    packers.set(schema, packer);
  }
  return packer;
}

export function packerFor(types: ReadonlyMap<string, TypeSchema>, name: string): Packer {
  const schema = types.get(name);
  if (!schema) throw new Error(`Holdfast has no type named ${name}.`);
  return packerOf(schema);
}

/** The identity that is among these values, if the type has one and it is known. */
export function packIdentity(
  server: ProviderServer,
  type: string,
  values: ObjectValue | null,
): { values: Packed } | undefined {
  const schema = server.identities.get(type);
  if (!schema || !values) return undefined;
  const parts = Object.keys(schema.fields).map((name) => values[name]);
  return isWhollyKnown(parts) && parts.some(Boolean) ? { values: packerOf(schema).pack(values) } : undefined;
}
