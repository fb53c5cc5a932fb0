import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../bundle.ts";
import { BUN_VERSION, executableName, PLATFORMS, type PlatformName } from "./platforms.ts";

const CACHE = join(ROOT, "node_modules/.cache");

/** The path of the pinned Bun for a platform, fetched from its makers' npm package on first use. */
export function bunFor(platform: PlatformName): string {
  const { bunPackage, bunTarget, integrity } = PLATFORMS[platform];
  const folder = join(CACHE, `${bunTarget}-${BUN_VERSION}`);
  const bun = join(folder, "package/bin", executableName("bun", platform));
  if (existsSync(bun)) return bun;
  mkdirSync(CACHE, { recursive: true });
  const partial = mkdtempSync(`${folder}.`);
  const options = { cwd: partial, encoding: "utf8" } as const;
  const archive = join(
    partial,
    execFileSync("npm", ["pack", "--silent", `${bunPackage}@${BUN_VERSION}`], options).trim(),
  );
  const found = `sha512-${createHash("sha512").update(readFileSync(archive)).digest("base64")}`;
  if (found !== integrity) throw new Error(`${archive} is not the pinned runtime: its hash is ${found}.`);
  execFileSync("tar", ["xzf", archive], options);
  rmSync(archive);
  renameSync(partial, folder);
  return bun;
}
