/** The examples that the reference shows. `test/provider/examples.test.ts` applies what these functions find. */
import { readdirSync, readFileSync } from "node:fs";

export const KINDS = { resources: "Resource", "data-sources": "Data source", lists: "List", actions: "Action" };
export type Kind = keyof typeof KINDS;

/** The file `examples/KIND/TYPE.tf`, or a further one named `TYPE.TOPIC.tf`. */
export interface Example {
  kind: Kind;
  type: string;
  name: string;
  text: string;
}

const DIRECTORY = new URL("../../examples/", import.meta.url);

export const PROVIDER_EXAMPLE: string = readFileSync(new URL("provider.tf", DIRECTORY), "utf8");

/** Each type's main example comes before its further ones. */
export function examplesOf(...kinds: Kind[]): Example[] {
  return kinds.flatMap((kind) =>
    readdirSync(new URL(kind, DIRECTORY))
      .sort()
      .sort((a, b) => a.split(".").length - b.split(".").length)
      .map((name) => {
        const text = readFileSync(new URL(`${kind}/${name}`, DIRECTORY), "utf8");
        return { kind, type: name.replace(/\..*/, ""), name, text };
      }),
  );
}

/** The other examples that declare what this one refers to. */
export function referencesOf(example: Example, all: Example[]): Example[] {
  const used = new Set(example.text.match(/\b(data\.)?vsphere_\w+\.\w+/g));
  return all.filter((other) => other.text !== example.text && declaredIn(other).some((address) => used.has(address)));
}

function declaredIn({ text }: Example): string[] {
  const blocks = [...text.matchAll(/^(resource|data) "(\w+)" "(\w+)"/gm)];
  return blocks.map(([, mode, type, name]) => `${mode === "data" ? "data." : ""}${type}.${name}`);
}
