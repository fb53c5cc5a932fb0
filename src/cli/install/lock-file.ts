import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isOurSource } from "./addresses.ts";
import { findBlocks } from "./hcl-text.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

/** Removes vSphere's entries, each with the blank line after it. Every other character stays. */
export function withoutVsphere(lock: string): string {
  return findBlocks(lock, String.raw`provider\s+"([^"]+)"`)
    .filter((block) => isOurSource(block.label))
    .reduceRight((text, { start, end }) => text.slice(0, start) + text.slice(end).replace(/^(\r?\n){1,2}/, ""), lock);
}

/** Frees the next `init` to choose the vSphere provider afresh. */
export function unlockVsphere(): void {
  if (!existsSync(LOCK_FILE)) return;
  const lock = readFileSync(LOCK_FILE, "utf8");
  const unlocked = withoutVsphere(lock);
  if (unlocked === lock) return;
  writeFileSync(LOCK_FILE, unlocked);
  console.log(`Removed the vSphere provider's entry from ${LOCK_FILE}.`);
}
