import type { Plan } from "../../../schema/definition.ts";
import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath, type Report } from "../../../schema/diagnostics.ts";
import type { Draft, Fields, Values } from "../../../schema/fields.ts";
import { entriesOf } from "../../../schema/records.ts";
import type { Unknown } from "../../../schema/value.ts";
import { UNKNOWN } from "../../../schema/value.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Policy } from "../../shared/vm/policy.ts";
import type { PlannedEffects } from "./effects.ts";
import type { Origin, Releases, VmNotes } from "./notes.ts";
import type { Restarts } from "./restarts.ts";

/** One VM's plan while its parts refine it. */
export interface Planning<F extends Fields> extends Plan<F> {
  /** Names the VM in messages. */
  name: string;
  report: Report;
  notes: VmNotes;
  policy: Policy;
  origin: Origin;
  releases: Releases;
  restarts: Restarts;
  effects: PlannedEffects;
  /** Plans an update even if no argument changes. */
  touch(): void;
  /** Says that the guest's addresses may change. */
  readdress(): void;
  /** Reads the VM that is in state. */
  live(): Promise<LiveVm | undefined>;
}

/** On an imported VM, an argument that the configuration leaves out keeps what the import found. */
export function keepUnset<F extends Fields>(
  fields: F,
  config: NoInfer<Draft<F>>,
  planned: NoInfer<Draft<F>>,
  prior: NoInfer<Values<F>>,
  except: (keyof F)[] = [],
): void {
  for (const [name, field] of entriesOf(fields)) {
    const resets = field.kind === "attribute" && (field.mode === "default" || field.mode === "optional");
    if (resets && config[name] === null && !except.includes(name)) Object.assign(planned, { [name]: prior[name] });
  }
}

/** Plans an argument that the server is to choose anew. Core accepts no unknown in place of a configured `""`. */
export function chosenAnew(configured: string | null | Unknown): "" | Unknown {
  return configured === "" ? "" : UNKNOWN;
}

export function warnOfBirthOnly(path: Path, { report, name }: Pick<Planning<Fields>, "report" | "name">): void {
  report.warn(
    `${formatPath(path)} does not change ${name}`,
    "It matters only while a VM is made. The edit is recorded.",
    path,
  );
}

/** The CLI asks for the plan of an update before a `-replace` or a destroy too, and does not say why it asks. */
export const IF_IT_IS_TO_GO =
  "If the VM is to go anyway, replace it with replace_trigger or a taint, or destroy it with -refresh=false.";
