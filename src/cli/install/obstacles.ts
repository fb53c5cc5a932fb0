import { readFileSync } from "node:fs";
import { ADDRESSES, isOurSource } from "./addresses.ts";
import { cliConfigurations } from "./cli-configuration.ts";
import { findBlocks } from "./hcl-text.ts";
import { findPackages, PROJECT_MIRROR } from "./mirror.ts";
import { providersInUse } from "./providers-in-use.ts";
import { satisfies, versionMeeting } from "./version-constraint.ts";
import { findPins, type Pin, unlessBroken } from "./version-pins.ts";

/** What would keep `init` in this directory from choosing the version just installed, each with its remedy. */
export async function findObstacles(version: string): Promise<string[]> {
  const pins = await findPins();
  return [
    ...(await otherSources()),
    ...unmetPins(version, pins),
    ...installationBlocks(version),
    ...newerPackages(version, pins),
  ];
}

/** The CLI configuration that takes vSphere from a mirror, and every other provider from its registry. */
export function mirrorSettings(mirror: string): string {
  const addresses = JSON.stringify(ADDRESSES).replaceAll(",", ", ");
  return `  provider_installation {
    filesystem_mirror {
      path    = ${JSON.stringify(mirror)}
      include = ${addresses}
    }
    direct {
      exclude = ${addresses}
    }
  }`;
}

function unmetPins(version: string, pins: Pin[]): string[] {
  const unmet = pins.filter(({ constraint }) => !satisfies(version, constraint));
  if (unmet.length === 0) return [];
  const list = unmet.map(({ file, constraint }) => `  ${file}: "${constraint}"\n`).join("");
  const fitting = versionMeeting(pins.map(({ constraint }) => constraint));
  const otherwise = fitting ? `, or run: holdfast install --as-version ${fitting}` : ".";
  return [`These version constraints do not accept ${version}:\n${list}Change them to "~> 2.0"${otherwise}`];
}

async function otherSources(): Promise<string[]> {
  const others = (await providersInUse().catch(unlessBroken)).filter(({ source }) => !isOurSource(source));
  return others.map(({ source }) => `Holdfast is not installed as ${source}. Change that source to vmware/vsphere.`);
}

function installationBlocks(version: string): string[] {
  const serves = (body: string): boolean =>
    /terraform\.d[/\\]+plugins/.test(body) ||
    [...body.matchAll(/\bpath\s*=\s*"([^"]+)"/g)].some(([, mirror = ""]) =>
      findPackages(mirror).some((found) => found.ours && found.version === version),
    );
  return cliConfigurations()
    .filter((file) => {
      const blocks = findBlocks(readFileSync(file, "utf8"), "provider_installation");
      return blocks.some(({ body }) => !serves(body));
    })
    .map(
      (file) =>
        `${file} has a provider_installation block, so the CLI does not look in ${PROJECT_MIRROR}.\n` +
        `Add this mirror to that block, and exclude vSphere from its other sources:\n${mirrorSettings(PROJECT_MIRROR)}`,
    );
}

function newerPackages(version: string, pins: Pin[]): string[] {
  const constraints = pins.map(({ constraint }) => constraint);
  return findPackages(PROJECT_MIRROR)
    .filter((found) => [`> ${version}`, ...constraints].every((constraint) => satisfies(found.version, constraint)))
    .map(({ directory }) => `${directory} has a higher version, which init would prefer. Move it away.`);
}
