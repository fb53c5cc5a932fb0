import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { scratchDirectory } from "../support/processes.ts";

/** A provider mirror that holds INCUMBENT under Holdfast's version. */
export function incumbentMirror() {
  const mirror = scratchDirectory();
  for (const address of ADDRESSES) {
    const path = join(mirror, address, manifest.version, PLATFORM, "terraform-provider-vsphere");
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(resolve(process.env.INCUMBENT), path);
  }
  return mirror;
}
