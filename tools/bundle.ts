import { copyFile, mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, type BuildResult, build, type Plugin } from "esbuild";
import { ENGINE_FILE, PLUGIN_FILE } from "../src/cli/install/launcher.ts";
import { listCalls } from "../src/plugin/answers.ts";
import type { Call } from "../src/plugin/service.ts";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const DIST = join(ROOT, "dist");
export const COMMAND_BUNDLE = join(DIST, "holdfast.js");

const COMMON: BuildOptions = { absWorkingDir: ROOT, bundle: true, platform: "node", target: "node20.19" };

const leanUndici: Plugin = {
  name: "lean undici",
  setup: ({ onResolve }) => onResolve({ filter: /^undici$/ }, () => ({ path: join(ROOT, "tools/lean-undici.cjs") })),
};

/** Bundles a program, given as text whose imports start from the project's root, into a file that needs only Node. */
export async function bundleProgram(
  contents: string,
  outfile: string,
  options: BuildOptions = {},
): Promise<BuildResult> {
  return build({
    ...COMMON,
    ...options,
    stdin: { contents, resolveDir: ROOT },
    outfile,
    format: "cjs",
    minify: true,
    // Prefer the libraries' ES modules, from which unused code can be dropped.
    mainFields: ["module", "main"],
    plugins: [leanUndici],
    // gRPC loads the first only for its channelz and ORCA services, which we never start.
    external: ["@grpc/proto-loader", "performance", `./${ENGINE_FILE}`],
  });
}

/** Bundles the module that exports `createServer`, and returns the calls that it serves, with their ready-made replies. */
export async function bundleEngine(directory: string, provider: string): Promise<Call[]> {
  const engine = join(directory, ENGINE_FILE);
  await bundleProgram(
    `import { answersOf } from "./src/plugin/answers.ts";
     import { createServer } from "${provider}";
     export const start = (log) => answersOf(createServer(log), log);`,
    engine,
  );
  const { start } = createRequire(import.meta.url)(engine);
  return listCalls(
    start((_level: string, message: string) => {
      throw new Error(message);
    }),
  );
}

/**
 * Bundles a provider as a plugin of two files. A run's first process is asked only for the schema, so the file that
 * starts holds that ready-made, and loads the other when a call needs it.
 */
export async function bundleProvider(directory = DIST, provider = "./src/provider.ts"): Promise<void> {
  const calls = await bundleEngine(directory, provider);
  await bundleProgram(
    `import { serve } from "./src/plugin/serve.ts";
     serve(${JSON.stringify(calls)}, (log) => require("./${ENGINE_FILE}").start(log));`,
    join(directory, PLUGIN_FILE),
  );
}

export async function bundleCommand(): Promise<void> {
  await build({
    ...COMMON,
    entryPoints: ["src/cli/main.ts"],
    outfile: COMMAND_BUNDLE,
    format: "esm",
    // All that the HCL parser asks of it is to read its WebAssembly, from the folder above `__dirname`.
    alias: { "fs-extra": "node:fs/promises" },
    // It names this module, which does not exist, only for a Node that lacks the global.
    external: ["performance"],
    banner: {
      js: [
        // The bundled CommonJS libraries call `require` for Node's own modules.
        'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
        'const __dirname = require("node:url").fileURLToPath(new URL("hcl2json/build", import.meta.url));',
      ].join("\n"),
    },
  });
  await mkdir(join(DIST, "hcl2json"), { recursive: true });
  for (const name of ["main.wasm.gz", "LICENSE"]) {
    await copyFile(join(ROOT, "node_modules/@cdktn/hcl2json", name), join(DIST, "hcl2json", name));
  }
}
