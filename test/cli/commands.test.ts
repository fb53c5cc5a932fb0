import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { findPackages } from "../../src/cli/install/mirror.ts";
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { ROOT } from "../../tools/bundle.ts";
import { scratchDirectory } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis } from "../support/terraform.ts";
import { LOCK, project, requiring } from "./project.ts";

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
        "main.tf": `\ufeff${requiring("vmware/vsphere", "~> 2.0")}module "vm" { source = "acme/vm/vsphere" }`,
        ".terraform/modules/modules.json": JSON.stringify({
          Modules: [
            { Key: "", Dir: "." },
            { Key: "vm", Dir: ".terraform/modules/vm" },
          ],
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

  test("--tree surveys and switches the roots of a tree, but no module and no root that is blocked", async () => {
    const uses = requiring("vmware/vsphere", "~> 2.0");
    const { holdfast, succeed, cwd, list } = project({
      "modules/vm/main.tf": uses,
      "sites/dublin/main.tf": 'module "vm" { source = "../../modules/vm" }',
      "sites/pinned/main.tf": requiring("vmware/vsphere", "2.6.1"),
      "sites/broken/main.tf": 'provider "vsphere" { password = hunter2 hunter2',
      "sites/wrapped/terragrunt.hcl": "",
      "dns/main.tf": 'resource "terraform_data" "a" {}',
    });
    const before = readdirSync(cwd, { recursive: true });
    const survey = await holdfast("install", "--tree", ".", "--survey");
    expect(survey.stdout.match(/^== .*/gm)).toEqual(["== sites/broken", "== sites/dublin", "== sites/pinned"]);
    expect(survey.stdout).toMatch(/not valid HCL.*--as-version 2.6.1.*Terragrunt.*sites\/wrapped.*1 of 3 .* can be/s);
    expect(survey.output).not.toContain("hunter2");
    expect(readdirSync(cwd, { recursive: true })).toEqual(before);

    expect((await holdfast("install", "--tree", ".")).code).toBe(1);
    expect(["modules/vm", "sites/pinned", "sites/broken", "dns"].flatMap(list)).toEqual(Array(4).fill("main.tf"));
    await succeed("sh", "-c", "cd sites/dublin && terraform init -plugin-dir=terraform.d/plugins");
    expect((await holdfast("install", "--tree", "sites/dublin", "--survey")).stdout).toContain(
      `Uses vmware/vsphere: Holdfast, as version ${manifest.version}.`,
    );
  });

  test("a survey judges a root as init would now", async () => {
    const [loose, pinned] = ["~> 2.0", "2.16.1"].map((version) => requiring("vmware/vsphere", version));
    const mirror = scratchDirectory();
    const { holdfast } = project(
      {
        "local/main.tf": `${loose}module "m" { source = "./m" }`,
        "local/m/main.tf": pinned,
        "other/main.tf": requiring("tf.example.com/acme/vsphere", "~> 2.0"),
        "overridden/main.tf": pinned,
        "overridden/a_override.tf": loose,
        "stale/main.tf": loose,
        "stale/.terraform/modules/modules.json": '{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}',
        "stale/.terraform/modules/m/main.tf": pinned,
        "cli.tfrc": `provider_installation {\n  filesystem_mirror { path = "${mirror}" }\n}\n`,
      },
      { TF_CLI_CONFIG_FILE: "../cli.tfrc" },
    );
    await holdfast("install", "--dir", mirror);
    const roots = (await holdfast("install", "--tree", ".", "--survey")).stdout.split("== ").slice(1);
    expect(roots.filter((it) => it.includes("Blocked")).map((it) => it.split("\n")[0])).toEqual(["local", "other"]);
    expect(roots).toHaveLength(4);
  });

  test("uninstall advises for every workspace, and names a zip that it leaves", async () => {
    const resources = readFileSync(join(ROOT, "test/incumbent/cases/vm-clone/1.state.json"), "utf8");
    const { holdfast, succeed, write } = project(
      {
        "main.tf": requiring("vmware/vsphere", "~> 2.0"),
        "cli.tfrc": 'provider_installation {\n  filesystem_mirror { path = "terraform.d/plugins" }\n}\n',
      },
      { TF_CLI_CONFIG_FILE: "cli.tfrc" },
    );
    await holdfast("install");
    await succeed("terraform", "init");
    write(
      "terraform.tfstate.d/prod/terraform.tfstate",
      `{"version": 4, "serial": 1, "lineage": "a", "resources": ${resources}}`,
    );
    write(
      "terraform.d/plugins/registry.terraform.io/vmware/vsphere/terraform-provider-vsphere_2.102.0_linux_arm64.zip",
      "",
    );
    const { stdout, stderr } = await holdfast("uninstall");
    expect(stdout).toMatch(/workspace default.*workspace prod.*num_cpus = 2/s);
    expect(stderr).toContain("linux_arm64.zip is Holdfast too");
  });

  test("doctor names a module that stays on another provider", async () => {
    const theirs = `terraform.d/plugins/registry.terraform.io/elsewhere/vsphere/2.16.1/${PLATFORM}`;
    const { holdfast, succeed } = project(
      {
        "main.tf": `${requiring("vmware/vsphere", "~> 2.0")}module "a" { source = "./a" }\nmodule "b" { source = "./b" }`,
        "a/main.tf": requiring("elsewhere/vsphere", "2.16.1"),
        "b/main.tf": 'data "vsphere_datacenter" "dc" {}',
        [`${theirs}/terraform-provider-vsphere_v2.16.1`]: "theirs",
        "cli.tfrc": 'provider_installation {\n  filesystem_mirror { path = "terraform.d/plugins" }\n}\n',
      },
      { TF_CLI_CONFIG_FILE: "cli.tfrc" },
    );
    expect((await holdfast("doctor")).stdout).toMatch(/warn {2}Provider +vmware.vsphere is not installed yet/);
    await holdfast("install");
    await succeed("terraform", "init");
    const { stdout } = await holdfast("doctor");
    expect(stdout).toMatch(/ok {4}Provider +vmware.vsphere is Holdfast, .* for the root module\n/);
    expect(stdout).toMatch(/warn {2}Provider +elsewhere.vsphere is another provider, as version 2.16.1, for module a/);
    expect(stdout).toMatch(/warn {2}Provider +hashicorp.vsphere is Holdfast, .* module b\n.*does not reach/);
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
