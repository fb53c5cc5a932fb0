/** What a change to a write-only map costs. Its values are out of sight, so its version and keys decide. */
import { isDeepStrictEqual } from "node:util";
import { isKnown, UNKNOWN, type Unknown } from "../../schema/value.ts";
import type { Vm, VmDraft } from "./fields.ts";
import type { Planning } from "./planning.ts";

type Marks = [version: number | null | Unknown | undefined, keys: (string | Unknown)[] | null | Unknown | undefined];

function differ([version, keys]: Marks, [storedVersion, storedKeys]: Marks): boolean | Unknown {
  if (!isKnown(keys)) return UNKNOWN;
  if (!isDeepStrictEqual(keys ?? [], storedKeys ?? [])) return true;
  if (!keys?.length) return false;
  return isKnown(version) ? version !== storedVersion : UNKNOWN;
}

/** Never the map itself: the CLI quotes the line that a warning points at, which may hold a secret. */
function causeOf(name: string, [version]: Marks, [storedVersion]: Marks): string {
  return `${name}_wo_${version === storedVersion ? "keys" : "version"}`;
}

function extraConfigMarks(vm: Vm | VmDraft): Marks {
  return [vm.extra_config_wo_version, vm.extra_config_wo_keys];
}

function propertyMarks(vm: Vm | VmDraft | null): Marks {
  if (vm?.vapp === UNKNOWN) return [UNKNOWN, UNKNOWN];
  return [vm?.vapp[0]?.properties_wo_version, vm?.vapp[0]?.properties_wo_keys];
}

export function planSecrets({ planned, prior, restarts, touch }: Planning): void {
  if (!prior) return;
  const settings = differ(extraConfigMarks(planned), extraConfigMarks(prior));
  const properties = differ(propertyMarks(planned), propertyMarks(prior));
  if (settings || properties) touch();
  const { extra_config_reboot_required: restartsForKeys } = planned;
  if (settings && restartsForKeys !== false)
    restarts.add(
      [causeOf("extra_config", extraConfigMarks(planned), extraConfigMarks(prior))],
      [settings, restartsForKeys],
    );
  if (properties)
    restarts.add(["vapp", 0, causeOf("properties", propertyMarks(planned), propertyMarks(prior))], properties);
}

/** The write-only vApp properties that a plan sends, as values that are not known. */
export function secretPropertiesToWrite(planned: VmDraft, prior: Vm | null): Record<string, Unknown> | Unknown {
  const marks = propertyMarks(planned);
  const [, keys] = marks;
  if (!isKnown(keys)) return UNKNOWN;
  return differ(marks, propertyMarks(prior)) ? Object.fromEntries((keys ?? []).map((key) => [key, UNKNOWN])) : {};
}
