import type { Fields, Values } from "../../../schema/fields.ts";
import type { About } from "../../../vsphere/index.ts";
import type { Origin, Releases, VmNotes } from "./notes.ts";
import type { Place } from "./place.ts";

/** What a create or an update is to achieve. */
export interface Intent<F extends Fields> {
  wanted: Values<F>;
  /** Null at birth, when everything that the source gave is ours to shape. */
  prior: Values<F> | null;
  origin: Origin;
  releases: Releases;
  /** At birth, the keys of the devices that someone else may have added since an interrupted apply. */
  foreign?: ReadonlySet<number>;
}

/** An intent, with all that the pure steps need to know from the server. */
export interface Edit<F extends Fields, Found = object> extends Intent<F> {
  found: Place & Found;
  server: About;
  notes: VmNotes;
}

/** In a plan, `wanted` holds null for each id that is not known yet. */
export interface Lookup<F extends Fields> extends Pick<Intent<F>, "wanted" | "prior"> {
  place: Promise<Place>;
  isApplying: boolean;
}
