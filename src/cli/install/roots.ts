/** The root modules in a tree of directories. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { filesIn, isLocal } from "../configuration/files.ts";
import { entriesIn, parseConfiguration, SyntaxProblem, valuesAt } from "../configuration/syntax.ts";
import { LOCK_FILE } from "./lock-file.ts";

interface Module {
  mentionsVsphere: boolean;
  /** It has been run, or says where its state lies. */
  isRun: boolean;
  /** The directories of the local modules that it calls. */
  calls: string[];
}

export interface Tree {
  roots: string[];
  /** Terragrunt runs the CLI in a copy, which a mirror in the unit's directory does not reach. */
  terragruntUnits: string[];
}

/** A root uses vSphere, itself or through a local module, and either has been run or is called by no other. */
export async function findRoots(top: string): Promise<Tree> {
  const directories = directoriesUnder(top);
  const modules = new Map<string, Module>();
  for (const directory of directories) modules.set(resolve(directory), await readModule(directory));
  const called = new Set([...modules.values()].flatMap(({ calls }) => calls));
  const usesVsphere = async (start: string): Promise<boolean> => {
    const reached = new Set([start]);
    for (const directory of reached) {
      const module = modules.get(directory) ?? (existsSync(directory) ? await readModule(directory) : undefined);
      if (module?.mentionsVsphere) return true;
      for (const child of module?.calls ?? []) reached.add(child);
    }
    return false;
  };
  const terragruntUnits = directories.filter((directory) => existsSync(join(directory, "terragrunt.hcl")));
  const roots: string[] = [];
  for (const directory of directories.filter((it) => !terragruntUnits.includes(it))) {
    const path = resolve(directory);
    if ((modules.get(path)?.isRun || !called.has(path)) && (await usesVsphere(path))) roots.push(directory);
  }
  return { roots, terragruntUnits };
}

/** Links are not followed, so nothing outside the tree is switched. */
function directoriesUnder(directory: string): string[] {
  const inner = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$|terraform\.d$)/.test(entry.name))
    .map(({ name }) => name);
  return [directory, ...inner.sort().flatMap((name) => directoriesUnder(join(directory, name)))];
}

async function readModule(directory: string): Promise<Module> {
  const files = filesIn(directory);
  const lock = join(directory, LOCK_FILE);
  const isLocked = files.length > 0 && existsSync(lock);
  const module: Module = {
    mentionsVsphere:
      files.some(({ text }) => /"vsphere_\w+"|["/]vsphere"|^\s*vsphere\s*=/im.test(text)) ||
      (isLocked && readFileSync(lock, "utf8").includes('/vsphere"')),
    isRun: isLocked || existsSync(join(directory, "terraform.tfstate")),
    calls: [],
  };
  for (const { file, text } of files.filter((it) => /module|backend|cloud/.test(it.text))) {
    const root = await parseConfiguration(file, text).catch((error: unknown) => {
      if (!(error instanceof SyntaxProblem)) throw error;
      console.error(`Warning: ${error.message}`);
    });
    module.isRun ||= ["backend", "cloud"].some((name) => valuesAt(root, "terraform", name).length > 0);
    const sources = entriesIn(valuesAt(root, "module")).flatMap(([, call]) => valuesAt(call, "source").map(String));
    module.calls.push(...sources.filter(isLocal).map((it) => resolve(directory, it)));
  }
  return module;
}
