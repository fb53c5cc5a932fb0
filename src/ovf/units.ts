import { OvfError, quoted } from "./error.ts";

const NAMED_POWERS: Readonly<Record<string, number>> = { "": 0, k: 10, kilo: 10, m: 20, mega: 20, g: 30, giga: 30 };

/** Bytes in one allocation unit: "byte * 2^20" as DMTF writes it, or "MegaBytes" as older tools do. */
export function unitBytes(unit: string): number {
  const compact = unit.replace(/\s/g, "").toLowerCase();
  if (/^bytes?(\*\d+(\^\d+)?)+$/.test(compact)) {
    const factors = [...compact.matchAll(/\*(\d+)(?:\^(\d+))?/g)];
    return factors.reduce((product, [, base, exponent]) => product * Number(base) ** Number(exponent ?? 1), 1);
  }
  const power = NAMED_POWERS[/^(|k|m|g|kilo|mega|giga)b(?:ytes?)?$/.exec(compact)?.[1] ?? "?"];
  if (power === undefined) {
    throw new OvfError(`the allocation unit ${quoted([unit])} is not a size such as "byte * 2^20"`);
  }
  return 2 ** power;
}

export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\s*\d+\s*$/.test(text) ? Number(text) : undefined;
}
