import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it, vi } from "vitest";
import { descriptorXml, serveFiles, writeFiles, writeOva } from "../../../test/support/appliance.ts";
import { ovf } from "./command.ts";

const directory = mkdtempSync(join(tmpdir(), "holdfast-ovf-"));
afterAll(() => rmSync(directory, { recursive: true }));

async function run(...args) {
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write").mockReturnValue(true));
  const code = await ovf(args);
  const [out, err] = spies.map((spy) => spy.mock.calls.map(([text]) => text).join(""));
  vi.restoreAllMocks();
  return { code, out, err };
}

const terraform = (args, input) =>
  execFileSync("terraform", args, {
    cwd: directory,
    input,
    encoding: "utf8",
    env: { ...process.env, CHECKPOINT_DISABLE: "1", TF_CLI_CONFIG_FILE: devNull },
  });

it("lists what an appliance takes, and configures it", async () => {
  const { code, out } = await run(await writeOva(directory), "--deployment-option", "large");
  expect(code).toBe(0);
  for (const line of [
    "small (default): 2 CPUs, 2 GiB of memory",
    "Hard disk 1: 1 GiB, scsi 0:0, appliance-disk1.vmdk",
    'internal: text, default "fixed", hidden',
    'deployment_option = "large"',
    '"Network 1" = data.vsphere_network.network.id',
    '"secret" = var.property_secret',
  ]) {
    expect(out).toContain(line);
  }
  expect(terraform(["fmt", "-"], out)).toBe(out);
});

it("keeps an appliance's text as text", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: HCL's template syntax
  const name = 'a "b" \\ ${c} $${d} %{if} %%{e} $%{f}\ng';
  const xml = descriptorXml({ name, networks: [name], properties: [{ key: "k", value: name }] });
  const { out } = await run(writeFiles(directory, { "odd.ovf": xml }));
  expect(terraform(["fmt", "-"], out)).toBe(out);
  const printed = /default += (".*")/.exec(out)[1];
  expect(atob(JSON.parse(terraform(["console"], `base64encode(${printed})`)))).toBe(name);
});

it("prints JSON, and neither a password nor a URL's token", async () => {
  const server = await serveFiles({
    a: descriptorXml({ properties: [{ key: "p", password: true, value: "s3cret" }] }),
  });
  const json = await run("--json", server.url("a"));
  const text = await run(`${server.url("a")}?token=s3cret`);
  await server.close();
  expect(JSON.parse(json.out)).toMatchObject({
    networks: [{ name: "Network 1" }],
    deploymentOptions: [{ id: "small", isDefault: true }, { id: "large" }],
    machines: [{ hardware: { cpus: 2, coresPerSocket: null } }],
  });
  expect(text.out).toMatch(/remote_ovf_url += var.url/);
  expect(json.out + text.out).not.toContain("s3cret");
});

it("explains mistakes", async () => {
  expect(await run(join(directory, "no.ova"))).toMatchObject({
    code: 1,
    err: expect.stringContaining("no.ova does not exist"),
  });
  expect(await run("--jsno", "a")).toMatchObject({ code: 2, err: expect.stringContaining("--jsno") });
  expect(await run("--help")).toMatchObject({ code: 0, out: expect.stringContaining("Usage") });
});
