/** What Holdfast's definitions have and vmware/vsphere 2.16 lacks. Each `key` is one of `DEFINITIONS`. */
import { DEFINITIONS, type Member, membersOf } from "../definitions.ts";
// The paths in test/incumbent/schema.json, to which a test holds this list.
import names from "./incumbent-names.json" with { type: "json" };

const INCUMBENT: Record<string, string> = names;

export function isOwnType(key: string): boolean {
  return DEFINITIONS.has(key) && !(key in INCUMBENT);
}

export function ownArguments(key: string): string[] {
  return ownPaths(key, isArgument);
}

/** Apart from those inside a block of our own, which go with the block. */
export function ownOutputs(key: string): string[] {
  const blocks = ownPaths(key, (field) => field.kind === "block");
  return ownPaths(key, (field) => !isArgument(field)).filter((path) => !isInside(blocks, path));
}

export function isInside(blocks: string[], path: string): boolean {
  return blocks.some((block) => path.startsWith(`${block}.`));
}

function ownPaths(key: string, isWanted: (field: Member["field"]) => boolean): string[] {
  const theirs = INCUMBENT[key]?.split(" ");
  if (!theirs) return [];
  const own = membersOf(key).filter(({ path, field }) => !theirs.includes(path) && isWanted(field));
  return own.map(({ path }) => path).sort();
}

function isArgument(field: Member["field"]): boolean {
  return field.kind === "block" || field.mode !== "computed";
}

/** State has a value for it, whether or not a configuration sets it. */
export function isAlwaysStored(key: string, path: string): boolean {
  const field = membersOf(key).find((member) => member.path === path)?.field;
  return field?.kind === "attribute" && (field.mode === "inherited" || field.mode === "default");
}
