/** The values that the API is made of, apart from its generated data types. */

/** A managed object reference. */
export interface MoRef {
  type: string;
  value: string;
}

export function moRef(type: string, value: string): MoRef {
  return { type, value };
}

export function sameRef(a: MoRef | undefined, b: MoRef | undefined): boolean {
  return a?.type === b?.type && a?.value === b?.value;
}

export function refKey(ref: MoRef): string {
  return `${ref.type}:${ref.value}`;
}

/** A value for an untyped slot, with the wire type that it must be given. */
export class Typed {
  readonly wireType: string;
  readonly content: AnyValue;

  constructor(wireType: string, content: AnyValue) {
    this.wireType = wireType;
    this.content = content;
  }
}

/** States a wire type, as in `typed("long", 5)` or `typed("ArrayOfString", ["a"])`. */
export function typed(wireType: string, content: AnyValue): Typed {
  return new Typed(wireType, content);
}

/**
 * What an untyped slot holds. Strings, booleans, references and objects with `_type` encode themselves.
 * A bare number goes as the first of int, long and double that holds it; `typed` says otherwise.
 */
export type AnyValue = string | number | boolean | object;
