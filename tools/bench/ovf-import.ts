// The process that ovf.ts measures: it imports one appliance as the provider does, and prints its peak memory.
import { withPackage } from "../../src/ovf/index.ts";
import { createServer } from "../../src/provider.ts";
import { httpDownload } from "../../src/resources/content/download.ts";
import { importAppliance } from "../../src/resources/content/import-appliance.ts";
import { Client } from "../../src/vsphere/index.ts";

async function main(): Promise<void> {
  const { settings, path, request, network } = JSON.parse(process.argv[2] ?? "");
  // Every schema is in memory during a real import too.
  createServer(() => {});
  const vc = new Client(settings);
  await withPackage(path, { download: httpDownload({ vc }) }, (opened) =>
    importAppliance(vc, opened, { ...request, networks: new Map([["Network 1", network]]) }),
  );
  await vc.close();
  console.log(process.resourceUsage().maxRSS * 1024);
}

void main();
