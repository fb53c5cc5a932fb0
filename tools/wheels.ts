/** The Python packages in which VMware describes its APIs. Generators parse them as data; none of their code runs. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";

export const WHEEL_VERSION = "9.1.1.0";

const SHA256 = {
  pyvmomi: "76af3cba85573769daf4e6760aace32e7af34e1bbf343895b8c4798b6bc0e2d2",
  vmware_vcenter: "69fcf617e46fc33c8229eb8e06d98baefa1c4d91e69963171a8b9accfa6fdaea",
  vmware_vapi_common_client: "c310bcf05a98134b9349ab8d109ce7219957125adf40b5d92cc682435c12fe43",
};

const CACHE = join(ROOT, "node_modules/.cache");

/** Returns the folder that holds the wheel's files. The first call needs `pip` and `unzip`. */
export function unpackWheel(name: keyof typeof SHA256): string {
  const folder = join(CACHE, `${name}-${WHEEL_VERSION}`);
  if (existsSync(folder)) return folder;
  const wheel = `${folder}-py3-none-any.whl`;
  execFileSync("pip", ["download", "--no-deps", "--only-binary=:all:", "--dest", CACHE, `${name}==${WHEEL_VERSION}`]);
  const digest = createHash("sha256").update(readFileSync(wheel)).digest("hex");
  if (digest !== SHA256[name]) throw new Error(`${wheel} is not the pinned wheel: its SHA-256 is ${digest}.`);
  const partial = mkdtempSync(`${folder}.`);
  execFileSync("unzip", ["-q", wheel, "-d", partial]);
  renameSync(partial, folder);
  return folder;
}
