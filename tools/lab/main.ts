// `npm run test:lab`: the main VM scenarios and the open questions, on a server that HOLDFAST_LAB_* names. See docs/lab.md.
import { messageOf } from "../../src/vsphere/errors.ts";
import { Lab } from "./lab.ts";
import { Bench } from "./questions/bench.ts";
import { blankQuestions } from "./questions/blanks.ts";
import { cloneQuestions } from "./questions/clones.ts";
import type { Question } from "./questions/question.ts";
import { Report } from "./report.ts";
import { scenarios } from "./scenarios.ts";
import { type LabSettings, labSettings, variableOf } from "./settings.ts";

const report = new Report();
const interrupt = new AbortController();

async function check(title: string, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    report.add("ok", title);
    return true;
  } catch (error) {
    report.add("FAIL", title, error);
    process.exitCode = 1;
    return false;
  }
}

/** Any answer is of use, so none fails the suite. */
async function put({ text, needs, ask }: Question, bench: Bench, { optional }: LabSettings): Promise<void> {
  if (needs && !optional[needs]) return report.add("not asked", `${text} It needs ${variableOf(needs)}.`);
  try {
    const { yes, fault } = await ask(bench, (needs && optional[needs]) ?? "");
    report.add(yes ? "yes" : "no", text, fault);
  } catch (error) {
    report.add("unsettled", text, error);
  }
}

async function main(): Promise<void> {
  const settings = labSettings(process.env);
  const lab = new Lab(settings);
  const bench = new Bench(lab, interrupt.signal);
  // Ctrl-C reaches the CLI too, which stops by itself. This process stays to clean up.
  process.on("SIGINT", () => {
    interrupt.abort();
    process.exitCode = 1;
  });
  console.log(`Working in the VM folder ${lab.folder}, with state in ${lab.directory}\n`);
  let passing = await check("the lab is reachable, and the provider is installed", async () => {
    report.site = await lab.site();
    await lab.prepare();
  });
  let hasVms = false;
  for (const [title, scenario] of Object.entries(scenarios)) {
    if (passing && !interrupt.signal.aborted) passing = await check(title, () => scenario(lab));
    hasVms ||= passing;
  }
  for (const question of [...cloneQuestions, ...blankQuestions]) {
    if (hasVms && !interrupt.signal.aborted) await put(question, bench, settings);
  }
  if (!(await check("nothing is left behind", () => lab.cleanUp(() => bench.clear())))) {
    console.log(`\nDelete the folder ${lab.folder} and its VMs, or run \`terraform destroy\` in ${lab.directory}.`);
  }
  report.write(settings.report);
  console.log(`\nPlease send us ${settings.report}. It holds no names or secrets; this output may.`);
}

await main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
