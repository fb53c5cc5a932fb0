import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build, type Plugin } from "esbuild";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const PROVIDER_BUNDLE = join(ROOT, "dist/provider.cjs");
export const COMMAND_BUNDLE = join(ROOT, "dist/holdfast.js");

const COMMON: BuildOptions = { absWorkingDir: ROOT, bundle: true, platform: "node", target: "node20.19" };

const leanUndici: Plugin = {
  name: "lean undici",
  setup: ({ onResolve }) => onResolve({ filter: /^undici$/ }, () => ({ path: join(ROOT, "tools/lean-undici.cjs") })),
};

/** Bundles a plugin into one file that needs nothing but Node. */
export async function bundleProvider(entry = "src/main.ts", outfile = PROVIDER_BUNDLE): Promise<void> {
  await build({
    ...COMMON,
    entryPoints: [entry],
    outfile,
    format: "cjs",
    minify: true,
    // Prefer the libraries' ES modules, from which unused code can be dropped.
    mainFields: ["module", "main"],
    plugins: [leanUndici],
    // gRPC loads this only for its channelz and ORCA services, which we never start.
    external: ["@grpc/proto-loader"],
  });
}

export async function bundleCommand(): Promise<void> {
  await build({
    ...COMMON,
    entryPoints: ["src/cli/main.ts"],
    outfile: COMMAND_BUNDLE,
    format: "esm",
    // The bundled CommonJS libraries call `require` for Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
}
