// Names and samples the points of a fault sweep.
import fc from "fast-check";
import { FAULTS } from "../support/faulty-apply.ts";

export const titleOf = ({ fault, method, nth }) => `${fault} at ${method} #${nth}`;

/** Spread evenly over the faults, starting with a kill. */
export function sample(points, count, seed) {
  if (count === "all") return points;
  const faults = Object.keys(FAULTS).reverse();
  return faults.flatMap((fault, index) => {
    const candidates = points.filter((point) => point.fault === fault);
    const length = Math.min(Math.ceil((Number(count) - index) / faults.length), candidates.length);
    const sorted = candidates.toSorted((a, b) => titleOf(a).localeCompare(titleOf(b)));
    const subset = fc.shuffledSubarray(sorted, { minLength: length, maxLength: length });
    return length > 0 ? fc.sample(subset, { seed, numRuns: 1 })[0] : [];
  });
}
