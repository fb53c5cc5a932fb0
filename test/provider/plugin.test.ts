import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { fillMirror } from "../../src/cli/install/mirror.ts";
import { npmPackage } from "../../src/cli/install/own-package.ts";
import { bundleProvider } from "../../tools/bundle.ts";
import { scratchDirectory, start } from "../support/processes.ts";
import { clis, workspace } from "../support/terraform.ts";

const mirror = scratchDirectory();
const built = scratchDirectory();

beforeAll(async () => {
  await bundleProvider(built, "./test/provider/probe-provider.ts");
  fillMirror(mirror, npmPackage(built), manifest.version);
});

async function probe({ cli, env } = {}) {
  const file = join(scratchDirectory(), "events");
  const tf = await workspace(undefined, { cli, mirror, prelude: false, env: { PROBE_EVENTS: file, ...env } });
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n") : []);
  /** The ids of the processes that noted an event. */
  const noted = (event) => lines().flatMap((line) => (line.startsWith(event) ? Number(line.split(" ")[1]) : []));
  return { tf, noted };
}

async function startWaitingApply(cli, env) {
  const { tf, noted } = await probe({ cli, env });
  tf.write(`resource "vsphere_probe" "it" { act = "wait" }`);
  const child = tf.start("apply", "-auto-approve");
  await vi.waitUntil(() => noted("waiting").length > 0, { timeout: 120_000 });
  return { tf, noted, child };
}

async function isAlive(pid) {
  const { stdout } = await start("ps", ["-o", "stat=", "-p", String(pid)]).done;
  return /^\s*[^Z\s]/.test(stdout);
}

describe.concurrent.each(clis)("under %s", (cli) => {
  test("values arrive and return unchanged, and each process logs out and leaves nothing behind", async () => {
    const temporary = scratchDirectory();
    const { tf, noted } = await probe({ cli, env: { TMPDIR: temporary } });
    const marked = `\ufeff${"é😀".repeat(200)}`;
    tf.file("marked.txt", marked);
    await tf.apply(`
      resource "terraform_data" "later" {}
      resource "vsphere_probe" "it" {
        text    = "prefix-\${terraform_data.later.id}"
        numbers = [0, -7, 1.5, 0.1, 4294967296, 9007199254740991, 1e30]
        labels  = { "__proto__" = "kept", "constructor" = "too", marked = file("marked.txt") }
        dynamic "part" {
          for_each = terraform_data.later.id == "" ? [] : [true, false]
          content { on = part.value }
        }
      }`);

    const { text, numbers, labels, part } = tf.state("vsphere_probe.it");
    expect(text).toBe(`prefix-${tf.state("terraform_data.later").id}`);
    expect(numbers).toEqual([0, -7, 1.5, 0.1, 4294967296, 9007199254740991, 1e30]);
    expect(Object.entries(labels).flat()).toEqual(["__proto__", "kept", "constructor", "too", "marked", marked]);
    expect(part).toEqual([{ on: false }, { on: true }]);
    await tf.expectSettled();
    expect(noted("closed")).toEqual(noted("configured"));
    expect(readdirSync(temporary)).toEqual([]);
  });

  test("with TF_DISABLE_PLUGIN_TLS it serves on a socket that only its user can reach, and on no port", async () => {
    const temporary = scratchDirectory();
    const env = { TF_DISABLE_PLUGIN_TLS: "1", TMPDIR: temporary };
    const { tf, child } = await startWaitingApply(cli, env);
    const ours = readdirSync(temporary).filter((name) => name.startsWith("holdfast-"));
    expect(ours.map((name) => statSync(join(temporary, name)).mode.toString(8))).toEqual(["40700"]);
    child.signalGroup("SIGINT");
    await child.done;
    expect(tf.state("vsphere_probe.it")).toMatchObject({ act: "wait" });
    expect(readdirSync(temporary)).toEqual([]);

    tf.env.TMPDIR = join(temporary, "d".repeat(120));
    mkdirSync(tf.env.TMPDIR);
    expect((await tf.plan()).output).toContain("Shorten it, or unset TF_DISABLE_PLUGIN_TLS");
  });

  test("Ctrl-C interrupts the provider without killing it, so that the new object is recorded", async () => {
    const { tf, noted, child } = await startWaitingApply(cli);
    child.signalGroup("SIGINT");
    await child.done;
    expect(noted("stopped")).toContain(noted("waiting")[0]);
    expect(tf.state("vsphere_probe.it")).toMatchObject({ act: "wait" });
  });

  test("when the CLI is killed, the provider exits without winding up a change that nobody would record", async () => {
    const { noted, child } = await startWaitingApply(cli);
    const [pid] = noted("waiting");
    expect(await isAlive(pid)).toBe(true);
    child.kill("SIGKILL");
    await vi.waitUntil(async () => !(await isAlive(pid)), { timeout: 30_000, interval: 200 });
    expect(noted("stopped")).toEqual([]);
  });
});

describe.concurrent("the plugin", () => {
  test("records the new object when a cancelled job's whole process group gets SIGTERM", async () => {
    const { tf, child } = await startWaitingApply();
    child.signalGroup("SIGTERM");
    await child.done;
    expect(tf.state("vsphere_probe.it")).toMatchObject({ act: "wait" });
  });

  test("fails only the resource that threw, survives stray errors, and logs by level", async () => {
    const { tf } = await probe({ env: { TF_LOG_PROVIDER: "info", TF_LOG_PATH: "log" } });
    const { errors } = await tf.tryApply(`
      resource "vsphere_probe" "thrower" { act = "throw" }
      resource "vsphere_probe" "stray" { act = "stray" }`);
    expect(errors).toEqual([expect.stringContaining("thrown in apply")]);
    expect(tf.state("vsphere_probe.stray")).toMatchObject({ act: "stray" });
    const log = readFileSync(join(tf.dir, "log"), "utf8");
    expect(log).toMatch(/\[INFO\].*applying/);
    expect(log).toMatch(/\[ERROR\].*stray rejection/);
    expect(log).toMatch(/\[ERROR\].*stray exception/);
  });

  test("points at the argument at fault, and at the one that forces a replacement", async () => {
    const { tf } = await probe();
    const refused = await tf.plan(`resource "vsphere_probe" "it" {\n  labels = { bad = "x" }\n}`);
    expect(refused.diagnostics).toMatchObject([{ summary: "Bad label", range: { start: { line: 2 } } }]);
    await tf.apply(`resource "vsphere_probe" "it" { text = "a" }`);
    const { changes } = await tf.plan(`resource "vsphere_probe" "it" { text = "b" }`);
    expect(changes["vsphere_probe.it"]).toMatchObject({ actions: ["delete", "create"], replacePaths: [["text"]] });
  });

  test("takes a 5 MB value, a temporary directory too deep for a socket, and a logout that hangs", async () => {
    const deep = join(scratchDirectory(), "d".repeat(120));
    mkdirSync(deep);
    const { tf } = await probe({ env: { TMPDIR: deep, PROBE_LOGOUT_HANGS: "1" } });
    tf.file("large.txt", "x".repeat(5_000_000));
    tf.write(`resource "vsphere_probe" "it" { text = sensitive(file("large.txt")) }`);
    expect(await tf.run("plan", "-detailed-exitcode")).toMatchObject({ code: 2 });
  });

  test("says what it is when run by hand", async () => {
    const { code, output } = await start(process.execPath, [join(built, "plugin.cjs")]).done;
    expect(code).toBe(1);
    expect(output).toContain("This is the Holdfast plugin");
  });

  test("tells the user when Node is missing or too old", async () => {
    const { tf } = await probe({ env: { HOLDFAST_NODE: "/no/such/node" } });
    const missing = await tf.plan(`resource "vsphere_probe" "it" {}`);
    expect(missing.output).toContain("Holdfast needs Node.js 20.19 or later, and cannot find /no/such/node");

    const disguise = tf.file("old.cjs", `Object.defineProperty(process.versions, "node", { value: "20.18.3" });`);
    Object.assign(tf.env, { HOLDFAST_NODE: process.execPath, NODE_OPTIONS: `--require ${disguise}` });
    expect((await tf.plan()).output).toContain(`Holdfast needs Node.js 20.19 or later, but ${process.execPath} is`);
  });
});
