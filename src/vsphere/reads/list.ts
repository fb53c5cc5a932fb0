/** Lists the objects under a container. */
import { faultOf, isFault } from "../fault.ts";
import type * as vim from "../generated/vim.ts";
import { retry } from "../net/retry.ts";
import type { Session } from "../session/session.ts";
import { type MoRef, refKey } from "../values.ts";
import { knownPaths, type ReadOptions, retrieve, retrievePages, type Values, valuesOf } from "./properties.ts";

/** Each page waits for the token of the one before, so past these the rest is asked for side by side. */
const PAGES_IN_TURN = 3;

/** The objects of a type at any depth under a container. A view also finds those below folders that the user cannot see. */
export function list(
  session: Session,
  container: MoRef,
  type: string,
  asked: readonly string[],
  options?: ReadOptions,
): Promise<Values[]> {
  const pathSet = knownPaths(session, type, asked);
  async function throughView(): Promise<Values[]> {
    const view = await session.call("CreateContainerView", session.viewManager, {
      container,
      type: [type],
      recursive: true,
    });
    try {
      const selectSet: vim.TraversalSpec[] = [{ _type: "TraversalSpec", type: "ContainerView", path: "view" }];
      const propSet = [{ type, pathSet }];
      const filter = { propSet, objectSet: [{ obj: view, skip: true, selectSet }] };
      const { objects, isWhole } = await retrievePages(session, [filter], PAGES_IN_TURN);
      const contents = isWhole ? objects : [...objects, ...(await remainder(session, view, propSet, objects))];
      return contents.flatMap((content) => {
        const values = valuesOf([content], pathSet, options);
        return values ? [{ ...values, ref: content.obj }] : [];
      });
    } finally {
      // Nobody needs to wait for this, and a view that stays behind ends with the login.
      session.call("DestroyView", view).catch(() => undefined);
    }
  }
  // A new login loses the view, and an object can be deleted while the view is being read.
  const when = (error: unknown): boolean =>
    isFault(error, "ManagedObjectNotFound") && faultOf(error, "ManagedObjectNotFound")?.obj?.value !== container.value;
  return retry(throughView, { attempts: 3, when });
}

async function remainder(
  session: Session,
  view: MoRef,
  propSet: vim.PropertySpec[],
  known: vim.ObjectContent[],
): Promise<vim.ObjectContent[]> {
  const ofView = await retrieve(session, [
    { propSet: [{ type: "ContainerView", pathSet: ["view"] }], objectSet: [{ obj: view }] },
  ]);
  const members = valuesOf(ofView, ["view"])?.view as MoRef[] | undefined;
  // An empty answer here would pass for a container that holds no more.
  if (!members) throw new Error("The server did not list the objects of a view that it had just made.");
  const seen = new Set(known.map(({ obj }) => refKey(obj)));
  const objectSet = members.filter((obj) => !seen.has(refKey(obj))).map((obj) => ({ obj }));
  const size = Math.ceil(known.length / PAGES_IN_TURN);
  const pages = Array.from({ length: Math.ceil(objectSet.length / size) }, (_, index) =>
    retrieve(session, [
      { propSet, objectSet: objectSet.slice(index * size, (index + 1) * size), reportMissingObjectsInResults: true },
    ]),
  );
  return (await Promise.all(pages)).flat();
}
