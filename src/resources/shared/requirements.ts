import { compareReleases, UnsupportedError } from "../../vsphere/index.ts";
import type { Env } from "../define.ts";

/** Refuses, at plan time, what a standalone ESXi host lacks. */
export async function requireVCenter(feature: string, { vc, offline }: Env): Promise<void> {
  if (offline) return;
  const { isVCenter, content } = await vc.about();
  if (!isVCenter) throw new UnsupportedError(feature, "vCenter", content.about.fullName);
}

/** Refuses, at plan time, what needs the REST services, such as tags. */
export async function requireRest(feature: string, { vc, offline }: Env): Promise<void> {
  if (offline) return;
  const { hasRest, content } = await vc.about();
  if (!hasRest) throw new UnsupportedError(feature, "vCenter 6.0 or later", content.about.fullName);
}

/** Refuses, at plan time, what only a later vCenter has. */
export async function requireRelease(feature: string, needed: string, { vc, offline }: Env): Promise<void> {
  if (offline) return;
  const { isVCenter, release, content } = await vc.about();
  if (isVCenter && compareReleases(release, needed) >= 0) return;
  throw new UnsupportedError(feature, `vCenter ${needed} or later`, content.about.fullName);
}
