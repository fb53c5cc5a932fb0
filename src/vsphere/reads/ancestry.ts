/** Where an object sits in the inventory. */
import type { Client } from "../client.ts";
import { Fault } from "../fault.ts";
import type * as vim from "../generated/vim.ts";
import { type MoRef, refKey } from "../values.ts";
import { gatherer, onePer } from "./gather.ts";
import { valuesOf } from "./properties.ts";

export interface Ancestor {
  /** As the server has it, with `%`, `/` and `\` escaped. */
  name: string;
  ref: MoRef;
}

/** What is known of the tree, by object id. */
type Tree = Map<string, vim.ObjectContent>;

const UPWARD = [{ name: "parent" }, { name: "parentVApp" }];

function ancestryFilter(refs: MoRef[]): vim.PropertyFilterSpec {
  const selectSet: vim.TraversalSpec[] = [
    { _type: "TraversalSpec", name: "parent", type: "ManagedEntity", path: "parent", skip: false, selectSet: UPWARD },
    {
      _type: "TraversalSpec",
      name: "parentVApp",
      type: "VirtualMachine",
      path: "parentVApp",
      skip: false,
      selectSet: UPWARD,
    },
  ];
  return {
    propSet: [
      { type: "ManagedEntity", pathSet: ["name", "parent"] },
      { type: "VirtualMachine", pathSet: ["parentVApp"] },
    ],
    objectSet: [...new Map(refs.map((ref) => [refKey(ref), ref])).values()].map((obj) => ({
      obj,
      skip: false,
      selectSet,
    })),
  };
}

const fetchAncestry = onePer((vc: Client) =>
  gatherer(async (refs: MoRef[]) => {
    const contents = await vc.retrieve([ancestryFilter(refs)]);
    return () => contents;
  }),
);

/** Undefined if the tree lacks a link of the chain. */
function chainIn(tree: Tree, ref: MoRef): Ancestor[] | undefined {
  const content = tree.get(ref.value);
  const values = content && valuesOf([content], ["name", "parent", "parentVApp"]);
  if (!content || !values) return undefined;
  const parent = (values.parent ?? values.parentVApp) as MoRef | undefined;
  const above = parent ? chainIn(tree, parent) : [];
  return above && [...above, { name: String(values.name), ref: content.obj }];
}

/** The steps of an object's path: from the top of the inventory, without the root folder, down to the object itself. */
export async function ancestorsOf(vc: Client, ref: MoRef): Promise<Ancestor[]> {
  const tree = await vc.shared("inventory tree", async (): Promise<Tree> => new Map());
  let chain = chainIn(tree, ref);
  if (!chain) {
    for (const content of await fetchAncestry(vc)(ref)) tree.set(content.obj.value, content);
    chain = chainIn(tree, ref);
  }
  if (!chain) {
    const fault: vim.ManagedObjectNotFound = { _type: "ManagedObjectNotFound", obj: ref };
    throw new Fault({ fault }, `Finding the path of ${ref.type} ${ref.value}`);
  }
  const { rootFolder } = (await vc.about()).content;
  return chain.filter((step) => step.ref.value !== rootFolder.value);
}

/** Such as `/dc1/vm/web/app-1`, with each name as the server escapes it. */
export async function pathOf(vc: Client, ref: MoRef): Promise<string> {
  return `/${(await ancestorsOf(vc, ref)).map(({ name }) => name).join("/")}`;
}

/** The datacenter that holds an object, or that it is. */
export async function datacenterOf(vc: Client, ref: MoRef): Promise<Ancestor> {
  const datacenter = (await ancestorsOf(vc, ref)).find((step) => step.ref.type === "Datacenter");
  if (!datacenter) throw new Error(`${ref.type} ${ref.value} is not in a datacenter.`);
  return datacenter;
}
