/** One self-contained file that is both the provider and the `holdfast` command. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { bundleEngine, bundleProgram, ROOT } from "../bundle.ts";
import { EXPERIMENTAL_FLAGS } from "./experimental.ts";
import { HOST, PLATFORMS, type PlatformName } from "./platforms.ts";
import { bunFor } from "./runtime.ts";

/** By default the runtime would take settings, and code to run, from the working directory, which is the user's. */
const SEALED = ["dotenv", "bunfig", "tsconfig", "package-json"].map((what) => `--no-compile-autoload-${what}`);

const STABLE_FLAGS = ["--bytecode", "--reject-unresolved"];

const ABSENT = join(ROOT, "tools/release/absent.cjs");

export interface Bundle {
  path: string;
  /** The files that went into it, from the project's root. */
  inputs: string[];
}

/** Bundles the program for `compile`. `provider` is the module that exports `createServer`. */
export async function bundleExecutable(outfile: string, provider = "./src/provider.ts"): Promise<Bundle> {
  const scratch = mkdtempSync(join(tmpdir(), "holdfast-engine-"));
  const calls = await bundleEngine(scratch, provider).finally(() => rmSync(scratch, { recursive: true }));
  // Each `require` runs its modules only when it is reached, so a run's first process loads no engine.
  const { metafile } = await bundleProgram(
    `if (process.env.TF_PLUGIN_MAGIC_COOKIE && process.argv.length <= 2) {
       require("./src/plugin/serve.ts").serve(${JSON.stringify(calls)}, (log) =>
         require("./src/plugin/answers.ts").answersOf(require("${provider}").createServer(log), log));
     } else {
       require("./src/cli/commands.ts").runCommand(process.argv.slice(2)).then((code) => { process.exitCode = code; });
     }`,
    outfile,
    {
      metafile: true,
      alias: {
        "fs-extra": join(ROOT, "tools/release/embedded-parser.cjs"),
        "@grpc/proto-loader": ABSENT,
        performance: ABSENT,
      },
      loader: { ".gz": "base64" },
      define: { "import.meta.url": "undefined", __dirname: '"."' },
    },
  );
  return { path: outfile, inputs: Object.values(metafile?.outputs ?? {}).flatMap(({ inputs }) => Object.keys(inputs)) };
}

export function compile(bundle: string, outfile: string, platform: PlatformName, experimental: boolean): void {
  const target = [`--target=${PLATFORMS[platform].bunTarget}`, `--compile-executable-path=${bunFor(platform)}`];
  execFileSync(
    bunFor(HOST),
    [
      "build",
      "--compile",
      ...SEALED,
      ...target,
      ...(experimental ? EXPERIMENTAL_FLAGS : STABLE_FLAGS),
      basename(bundle),
      "--outfile",
      resolve(outfile),
    ],
    // The executable records the path of the bundle as it is given.
    { cwd: dirname(bundle), env: { ...process.env, DO_NOT_TRACK: "1" }, stdio: ["ignore", "ignore", "inherit"] },
  );
}
