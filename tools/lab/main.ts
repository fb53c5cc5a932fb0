// `npm run test:lab`: the main VM scenarios, on a server that HOLDFAST_LAB_* names. See docs/lab.md.
import { messageOf } from "../../src/vsphere/errors.ts";
import { Lab } from "./lab.ts";
import { scenarios } from "./scenarios.ts";
import { labSettings } from "./settings.ts";

let interrupted = false;

async function check(title: string, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    console.log(`ok    ${title}`);
    return true;
  } catch (error) {
    console.log(`FAIL  ${title}\n${messageOf(error)}`);
    process.exitCode = 1;
    return false;
  }
}

async function main(): Promise<void> {
  const lab = new Lab(labSettings(process.env));
  // Ctrl-C reaches the CLI too, which stops by itself. This process stays to clean up.
  process.on("SIGINT", () => {
    interrupted = true;
    process.exitCode = 1;
  });
  console.log(`Working in the VM folder ${lab.folder}, with state in ${lab.directory}\n`);
  let passing = await check("the lab is reachable, and the provider is installed", () => lab.prepare());
  for (const [title, scenario] of Object.entries(scenarios)) {
    if (passing && !interrupted) passing = await check(title, () => scenario(lab));
  }
  if (!(await check("nothing is left behind", () => lab.cleanUp()))) {
    console.log(`\nDelete the folder ${lab.folder} and its VMs, or run \`terraform destroy\` in ${lab.directory}.`);
  }
}

await main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
