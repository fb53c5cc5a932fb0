/** What each type's tests run against. None has been run against a real vCenter. */
import { examplesOf, type Kind } from "./examples.ts";

export const WITNESSES = {
  vcsim:
    "Its first example is also applied and destroyed on VMware's simulator as it comes, which shares no code with Holdfast. Its other tests run with Holdfast's additions.",
  sandbox:
    "It is tested only with Holdfast's additions to the simulator. Those follow VMware's API reference, but share their authors with the provider, and may share its mistakes.",
};

export type Witness = keyof typeof WITNESSES;

/** The line by which a type's main example says so. The test of the examples then applies it to plain vcsim. */
export const PLAIN_VCSIM_LINE = "# This example also runs on plain vcsim.\n";

export function testedAgainst(kind: Kind, type: string): Witness {
  const main = examplesOf(kind).find(({ name }) => name === `${type}.tf`);
  return main?.text.includes(PLAIN_VCSIM_LINE) ? "vcsim" : "sandbox";
}
