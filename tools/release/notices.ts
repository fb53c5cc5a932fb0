/** The licences of everything that a release bundles, gathered from what went into it. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ROOT } from "../bundle.ts";
import { GLIBC_BUILD, GLIBC_SOURCE, glibcLicence, isLinux } from "./glibc.ts";
import { GO_TOOLCHAIN, go, LAUNCHER, SANDBOX } from "./go.ts";
import { BUN_VERSION, type PlatformName } from "./platforms.ts";

const BUN = `holdfast-runtime is Holdfast's code joined to the Bun runtime, which is by Oven and its contributors, under the MIT
licence. Bun links further libraries, among them BoringSSL, ICU, zlib-ng, zstd, Brotli, c-ares, mimalloc and libuv.
Its source, and the list of them all with their licences, are at
https://github.com/oven-sh/bun/blob/bun-v${BUN_VERSION}/LICENSE.md.

Bun statically links JavaScriptCore and other parts of WebKit (https://github.com/oven-sh/WebKit), and TinyCC, under
the GNU Lesser General Public License, whose text is below. You may modify them, relink, and debug the result: build
Bun as that page describes, and join Holdfast's source to your build as its docs/contributing/releasing.md describes.`;

const GLIBC = `The files in lib/ are the GNU C Library, unmodified, Copyright (C) Free Software Foundation, Inc., under the GNU
Lesser General Public License, whose text is below. They are loaded at run time, and you may replace them.
Source: ${GLIBC_SOURCE}`;

function section(title: string, text: string): string {
  return `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text.trim()}\n\n`;
}

function licencesIn(folder: string): string {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice|patents)(?!.*\.(go|js)$)/i.test(entry.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => readFileSync(join(folder, name), "utf8").trim())
    .join("\n\n");
}

function npmSections(inputs: string[]): string[] {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const sections = [...new Set(folders)].map((relative) => {
    const folder = join(ROOT, relative);
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    if (!license) throw new Error(`${name} is bundled, and names no licence.`);
    const by = author ? ` by ${author.name ?? author}` : "";
    return section(
      `${name} ${version} (npm, ${license})`,
      licencesIn(folder) || `${name}${by} is under ${license}. Its package holds no licence file.`,
    );
  });
  return sections.sort();
}

/** `modules` are given as PATH@VERSION. */
function goSections(modules: string[], use: string, platform: PlatformName): string[] {
  return [...new Set(modules)].sort().map((module) => {
    const text = licencesIn(JSON.parse(go(LAUNCHER, platform, "mod", "download", "-json", module)).Dir);
    if (!text) throw new Error(`${module} is bundled, and has no licence file.`);
    return section(`${module.replace("@", " ")} (Go module, in ${use})`, text);
  });
}

/** Go records in each program the modules that it was built from. */
function parserModules(): string[] {
  const program = gunzipSync(readFileSync(join(ROOT, "node_modules/@cdktn/hcl2json/main.wasm.gz"))).toString("latin1");
  return [...program.matchAll(/^dep\t(\S+)\t(\S+)/gm)].map(([, path, version]) => `${path}@${version}`);
}

function sandboxModules(platform: PlatformName): string[] {
  const format = "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}{{end}}{{end}}";
  return go(SANDBOX, platform, "list", "-deps", "-f", format, ".").split(/\s+/);
}

/** `inputs` are the files that went into the bundle, from the project's root. */
export function thirdPartyNotices(inputs: string[], platform: PlatformName): string {
  return [
    "Holdfast's provider and its command archive include the following works of others.\n\n",
    section(`Bun ${BUN_VERSION}, with JavaScriptCore`, BUN),
    isLinux(platform) ? section(`glibc ${GLIBC_BUILD}`, `${GLIBC}\n\n${glibcLicence("LICENSES")}`) : "",
    ...npmSections(inputs),
    section(
      `Go (${GO_TOOLCHAIN} in the launcher and holdfast-sandbox; also in the HCL parser)`,
      licencesIn(go(LAUNCHER, platform, "env", "GOROOT")),
    ),
    ...goSections(parserModules(), "the HCL parser", platform),
    ...goSections(sandboxModules(platform), "holdfast-sandbox", platform),
    section("GNU Lesser General Public License", glibcLicence("COPYING.LIB")),
  ].join("");
}
