/** The arguments of `vsphere_supervisor_v2` mirror the request, so each states only how its part of that differs. */
import { block } from "../../schema/attributes.ts";
import type { Block, Field, Fields } from "../../schema/fields.ts";
import { isEmpty, type ObjectValue } from "../../schema/value.ts";

type Part = Record<string, unknown>;

interface Sending {
  /** The request's name for it. */
  key?: string;
  /** Finishes the object that one block became. */
  finish?(part: Part): Part;
}

export function sent<F extends Field>(sending: string | Sending, field: F): F {
  return { ...field, sending: typeof sending === "string" ? { key: sending } : sending };
}

export function one<F extends Fields>(doc: string, fields: F): Block<F> {
  return block({ doc, fields, min: 1, max: 1 });
}

export function optional<F extends Fields>(doc: string, fields: F): Block<F> {
  return block({ doc, fields, max: 1 });
}

export function some<F extends Fields>(doc: string, fields: F): Block<F> {
  return block({ doc, fields, min: 1 });
}

export function any<F extends Fields>(doc: string, fields: F): Block<F> {
  return block({ doc, fields });
}

/** Adds the tag that says which member of a union is set. */
export function tagged(tag: string, members: Record<string, string>): Sending {
  return { finish: (part) => ({ ...part, [tag]: Object.entries(members).find(([key]) => key in part)?.[1] }) };
}

/** A block that allows one element becomes an object, and any other a list. What is unset is left out. */
export function requestOf(fields: Fields, values: ObjectValue): Part {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, unknown][] => {
    const { key = name, finish } = (field as { sending?: Sending }).sending ?? {};
    const value = values[name];
    if (field.kind === "attribute") {
      return field.mode !== "required" && value !== false && isEmpty(value) ? [] : [[key, value]];
    }
    const parts = (value as ObjectValue[]).map((element) => requestOf(field.fields, element));
    const finished = finish ? parts.map(finish) : parts;
    return parts.length === 0 ? [] : [[key, field.max === 1 ? finished[0] : finished]];
  });
  return Object.fromEntries(entries);
}
