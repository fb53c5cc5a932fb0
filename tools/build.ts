import { bundleCommand, bundleProvider } from "./bundle.ts";

await Promise.all([bundleProvider(), bundleCommand()]);
