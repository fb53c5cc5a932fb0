import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { findPackages } from "../../src/cli/install/mirror.ts";
import { COMMAND_BUNDLE, ROOT } from "../../tools/bundle.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { scratchDirectory, start } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis } from "../support/terraform.ts";

const LOCK = ".terraform.lock.hcl";
const requiring = (source, version) =>
  `terraform {\n  required_providers {\n    vsphere = { source = "${source}", version = "${version}" }\n  }\n}\n`;

/** A user's directory, with an empty home: no CLI configuration and no `init` yet. */
function project(files = {}, variables = {}) {
  const cwd = scratchDirectory();
  const env = { ...cleanEnvironment(), HOME: scratchDirectory(), XDG_CONFIG_HOME: undefined, ...variables };
  const write = (name, content) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const run = (command, ...args) => start(command, args, { cwd, env }).done;
  return {
    cwd,
    write,
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    list: (name = ".") => readdirSync(join(cwd, name)).sort(),
    holdfast: (...args) => run(process.execPath, COMMAND_BUNDLE, ...args),
    async succeed(command, ...args) {
      const { code, output } = await run(command, ...args);
      expect(code, output).toBe(0);
      return output;
    },
  };
}

describe.concurrent("holdfast", () => {
  test("explains itself and each command", async () => {
    const { holdfast, list } = project();
    expect((await holdfast("--version")).stdout).toBe(`${manifest.version}\n`);
    const help = await holdfast("--help");
    for (const command of ["install", "uninstall", "sandbox", "ovf"]) {
      expect(help.stdout).toContain(`  ${command} `);
      expect(await holdfast(command, "--help")).toMatchObject({ code: 0, stdout: expect.stringContaining(command) });
    }
    expect(list()).toEqual([]);
  });

  test.each([
    [["instal"], 'no command "instal"'],
    [["install", "--force"], "--force"],
    [["install", "--as-version", "../2"], "--as-version must be three numbers"],
    [["uninstall", "--state", "absent.json"], "absent.json"],
  ])("refuses %j and writes nothing", async (args, complaint) => {
    const { holdfast, list } = project();
    expect(await holdfast(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(complaint) });
    expect(list()).toEqual([]);
  });

  test.each(clis)("switches a locked project to itself and back, under %s", async (cli) => {
    const host = cli === "tofu" ? "registry.opentofu.org" : "registry.terraform.io";
    const { holdfast, succeed, cwd, read, list } = project({
      "main.tf": requiring("hashicorp/vsphere", "~> 2.0"),
      [LOCK]: `provider "${host}/hashicorp/vsphere" {\r\n  version = "2.12.0"\r\n}\r\n`,
    });
    expect(await holdfast("install")).toMatchObject({ code: 0, stderr: "" });
    await succeed(cli, "init");
    expect(read(LOCK)).toContain(`"${manifest.version}"`);

    await holdfast("install", "--as-version", "2.16.1");
    await holdfast("install", "--as-version", "2.16.1");
    expect(list(`terraform.d/plugins/${host}/hashicorp/vsphere`)).toEqual(["2.16.1"]);
    await succeed(cli, "init");
    expect(read(LOCK)).toContain('"2.16.1"');
    expect(await succeed(cli, "providers", "schema", "-json")).toContain("allow_unverified_ssl");

    expect(await holdfast("uninstall")).toMatchObject({ code: 0, stderr: "" });
    expect(list()).toEqual([".terraform", LOCK, "main.tf"]);
    expect(read(LOCK)).not.toContain("vsphere");
    expect(findPackages(join(cwd, ".terraform/providers"))).toEqual([]);
  });

  test("install reports pins, also in modules, and a provider_installation block", async () => {
    const { holdfast } = project(
      {
        "main.tf": `\ufeff${requiring("vmware/vsphere", "~> 2.0")}`,
        ".terraform/modules/modules.json": JSON.stringify({
          Modules: [{ Dir: "." }, { Dir: ".terraform/modules/vm" }],
        }),
        ".terraform/modules/vm/versions.tf": requiring("hashicorp/vsphere", "2.6.1"),
        "cli.tfrc": "provider_installation {\n  direct {}\n}\n",
      },
      { TF_CLI_CONFIG_FILE: "cli.tfrc" },
    );
    const { stderr } = await holdfast("install");
    expect(stderr).toContain('.terraform/modules/vm/versions.tf: "2.6.1"');
    expect(stderr).not.toContain("main.tf");
    expect(stderr).toContain("holdfast install --as-version 2.6.1");
    expect(stderr).toContain("cli.tfrc has a provider_installation block");
    expect((await holdfast("install", "--as-version", "2.6.1")).stderr).not.toContain("constraints");
  });

  test("--dir gives every address and platform the same bytes, and spares what else is in the mirror", async () => {
    const theirs = "mirror/registry.terraform.io/vmware/vsphere/2.16.1/linux_amd64/terraform-provider-vsphere_v2.16.1";
    const lock = 'provider "registry.terraform.io/vmware/vsphere" {\n}\n';
    const { holdfast, cwd, read, list } = project({ [theirs]: "theirs", [LOCK]: lock });
    const clash = await holdfast("install", "--dir", "mirror", "--as-version", "2.16.1");
    expect(clash).toMatchObject({ code: 1, stderr: expect.stringContaining("holds another provider") });

    await holdfast("install", "--dir", "mirror");
    const files = readdirSync(cwd, { recursive: true }).filter((file) => /(\.cjs|_v2\.\d{3}\.\d+)$/.test(file));
    expect(files).toHaveLength(4 * 4 * 4);
    expect(new Set(files.map(read)).size).toBe(4);

    await holdfast("uninstall", "--dir", "mirror");
    expect(list("mirror")).toEqual(["registry.terraform.io"]);
    expect(list("mirror/registry.terraform.io/vmware/vsphere")).toEqual(["2.16.1"]);
    expect([read(theirs), read(LOCK)]).toEqual(["theirs", lock]);
  });

  test("uninstall removes nothing until it has advised from the state", async () => {
    const { holdfast, write, list } = project({ "saved.json": '{"password": hunter2' });
    await holdfast("install");
    const refused = await holdfast("uninstall", "--state", "saved.json");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("saved.json is not a state") });
    expect(refused.output).not.toContain("hunter2");
    expect(list()).toContain("terraform.d");

    const resources = readFileSync(join(ROOT, "test/incumbent/cases/vm-clone/1.state.json"), "utf8");
    write("saved.json", Buffer.from(`\ufeff{"version": 4, "resources": ${resources}}`, "utf16le"));
    expect((await holdfast("uninstall", "--state", "saved.json")).stdout).toContain("num_cpus = 2");
    expect(list()).toEqual(["saved.json"]);
  });

  test("the packed provider runs the example, with node_modules deleted", async ({ onTestFinished }) => {
    const sandbox = await startSandbox();
    onTestFinished(sandbox.stop);
    const { cwd, succeed, holdfast } = project({ "package.json": "{}" }, sandbox.env);
    // Packed from a copy with no scripts, because `prepare` would rebuild dist/ under the other tests.
    const source = project({ "package.json": JSON.stringify({ ...manifest, scripts: {} }) });
    await source.succeed("cp", "-R", join(ROOT, "dist"), join(ROOT, "sandbox"), ".");
    await source.succeed("npm", "pack", "--offline", "--pack-destination", cwd);
    await succeed("npm", "install", "--offline", "--no-audit", `./holdfast-${manifest.version}.tgz`);
    expect(existsSync(join(cwd, "node_modules/holdfast/sandbox/go.mod"))).toBe(true);
    await succeed(join(cwd, "node_modules/.bin/holdfast"), "install");
    rmSync(join(cwd, "node_modules"), { recursive: true });

    copyFileSync(join(ROOT, "examples/quickstart/main.tf"), join(cwd, "main.tf"));
    await succeed("terraform", "init");
    await succeed("terraform", "apply", "-auto-approve");
    expect((await sandbox.vm("web")).config.hardware.memoryMB).toBe(2048);
    expect((await holdfast("uninstall")).stdout).toMatch(/vsphere_virtual_machine\.web\n[\s\S]*memory = 2048/);
  });
});
