import { isOurSource } from "../install/addresses.ts";
import { providersInUse } from "../install/providers-in-use.ts";
import type { Tell } from "./outcome.ts";

/** A warning at most, since a team runs the doctor before it switches, too. */
export async function checkProviders(tell: Tell): Promise<void> {
  const used = await providersInUse();
  for (const { source, modules, isOurs, description } of used) {
    const names = modules.map((key) => (key ? `module ${key}` : "the root module")).join(", ");
    const lines = [`${source} is ${description}, for ${names}`];
    const remedy = isOurSource(source) ? "Run `holdfast install` and then init." : "Change source to vmware/vsphere.";
    if (!isOurs) lines.push(isOurs === false ? `These do not use Holdfast. ${remedy}` : remedy);
    const isApart = !modules.includes("") && used.some((it) => it.modules.includes(""));
    if (isApart) lines.push("The root module names another source, so its provider block does not reach these.");
    tell(lines.length > 1 ? "warn" : "ok", "Provider", ...lines);
  }
}
