import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeEntries } from "../../src/cli/install/package-files.ts";
import { ROOT } from "../bundle.ts";
import { providePrograms } from "../programs.ts";
import { EXPERIMENTAL_PLATFORM } from "./experimental.ts";
import { HOST, PLATFORMS, type PlatformName } from "./platforms.ts";
import { sign } from "./publication.ts";
import { buildRelease } from "./release.ts";

const NAMES = Object.keys(PLATFORMS) as PlatformName[];

const HELP = `Usage: npm run release -- [options]

Options:
  --platform NAME  Build only this platform; may be repeated. One of
                   ${NAMES.join(", ")}
  --plain          Use no experimental compiler flag, and so run no test
  --quick          The same, and compress lightly
  --key ID         Sign the lists of hashes with this key of GnuPG's keyring
  --out DIR        Write to this new or empty folder, instead of replacing release/`;

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      platform: { type: "string", multiple: true, default: NAMES },
      plain: { type: "boolean", default: false },
      quick: { type: "boolean", default: false },
      key: { type: "string" },
      out: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { platform, plain, quick, key, out = join(ROOT, "release") } = values;
  if (values.help) return console.log(HELP);
  const unknown = platform.find((name) => !(name in PLATFORMS));
  if (unknown !== undefined) throw new Error(`There is no platform "${unknown}". Choose from ${NAMES.join(", ")}.`);
  if (values.out !== undefined && existsSync(out) && readdirSync(out).length > 0) {
    throw new Error(`--out ${out} is not empty. Name a new or empty folder.`);
  }
  const experimental = !plain && !quick;
  if (experimental && platform.includes(EXPERIMENTAL_PLATFORM) && HOST !== EXPERIMENTAL_PLATFORM) {
    throw new Error(`Only a ${EXPERIMENTAL_PLATFORM} machine can build and test that platform's file. Add --plain.`);
  }
  if (key === "") throw new Error("--key is empty. Name a key, or leave the option out.");
  // A key that cannot sign should fail now, and not after the build.
  if (key) sign(Buffer.alloc(0), key);
  providePrograms("go");

  const scratch = mkdtempSync(join(tmpdir(), "holdfast-release-"));
  try {
    const platforms = NAMES.filter((name) => platform.includes(name));
    const files = await buildRelease({ platforms, level: quick ? 1 : 6, experimental, key }, scratch);
    if (values.out === undefined) rmSync(out, { recursive: true, force: true });
    writeEntries(out, files);
    console.error(`The release is in ${out}`);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

await main().catch((error: Error) => {
  console.error(`release: ${error.message}`);
  process.exitCode = 1;
});
