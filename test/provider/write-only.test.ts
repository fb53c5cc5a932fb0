import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { startSandbox } from "../support/sandbox.ts";
import { instancesOf, workspace } from "../support/terraform.ts";

const EXAMPLE = readFileSync("examples/secrets/main.tf", "utf8");
const KEY = "HUSH1-BBBBB-CCCCC-DDDDD-EEEEE";
const WINDOWS_SECRETS = ["admin_password", "domain_admin_password", "product_key"];

const settingsOf = (vm) =>
  Object.fromEntries(
    vm.config.extraConfig
      .filter(({ key }) => key.startsWith("guestinfo."))
      .map(({ key, value }) => [key, value._value]),
  );

async function setUp({ onTestFinished }, options) {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox, options);
  const sent = async (method) =>
    (await sandbox.requests()).filter((it) => it.method.includes(method)).map((it) => it.body);
  return { sandbox, tf, sent };
}

/** Every secret in these tests holds "hush". */
function expectNoSecret(tf, ...texts) {
  const notes = Object.values(instancesOf(tf.stateFile())).map((it) => Buffer.from(it.private ?? "", "base64"));
  expect([JSON.stringify(tf.stateFile()), ...notes, ...texts].join("\n")).not.toMatch(/hush/i);
}

test("a VM's secrets reach the server and nothing else, and rotating them never replaces it", async (context) => {
  const { sandbox, tf, sent } = await setUp(context);
  await writeOva(tf.dir);
  const set = (version, tokens) =>
    tf.file(
      "terraform.tfvars.json",
      JSON.stringify({ admin_password: `hush-admin${version}`, tokens, secrets_version: version }),
    );
  const hcl = (policy) => `${EXAMPLE}
    provider "vsphere" { on_customize_change = "${policy}" }
    resource "vsphere_virtual_machine" "appliance" {
      name             = "appliance"
      resource_pool_id = local.sandbox.pool
      datastore_id     = local.sandbox.datastore
      network_interface { network_id = local.sandbox.networks[0] }
      ovf_deploy { local_ovf_path = "appliance.ova" }
      vapp {
        properties_wo         = { secret = var.admin_password, hostname = lookup(var.tokens, "b", null) }
        properties_wo_version = var.secrets_version
      }
    }`;
  const properties = () => sandbox.control("guestProperties", "appliance");

  set(1, { a: "hush-a1", b: "hush-b1" });
  const created = await tf.apply(hcl("replace"));
  const { config } = await sandbox.vm("app");
  expect(settingsOf({ config })).toMatchObject({
    "guestinfo.role": "app",
    "guestinfo.a": "hush-a1",
    "guestinfo.b": "hush-b1",
  });
  expect(await properties()).toMatchObject({ secret: "hush-admin1", hostname: "hush-b1" });
  expect(await sent("CustomizeVM_Task")).toEqual([expect.stringContaining("hush-admin1")]);
  expectNoSecret(tf, created.output);

  // A key is removed even though the version stays, and values that changed without it are not sent.
  set(1, { a: "hush-unsent" });
  await tf.apply();
  expect(settingsOf(await sandbox.vm("app"))).toMatchObject({ "guestinfo.a": "hush-a1" });
  expect(settingsOf(await sandbox.vm("app"))).not.toHaveProperty(["guestinfo.b"]);
  expect((await properties()).hostname).not.toMatch(/hush/);

  set(2, { a: "hush-a2" });
  const plan = await tf.plan();
  expect(Object.values(plan.changes).map(({ actions, after }) => [actions, after.reboot_required])).toEqual([
    [["update"], true],
    [["update"], true],
  ]);
  expect(plan.warnings.join()).toContain('The new admin_password of VM "app" is not applied');
  const rotated = await tf.apply(undefined, "tfplan");
  expect(settingsOf(await sandbox.vm("app"))["guestinfo.a"]).toBe("hush-a2");
  expect((await properties()).secret).toBe("hush-admin2");
  expect(await sent("CustomizeVM_Task")).toHaveLength(1);
  expectNoSecret(tf, plan.output, JSON.stringify(plan.changes), rotated.output);
  await tf.expectSettled();

  await tf.apply(hcl("recustomize"));
  expect((await sent("CustomizeVM_Task"))[1]).toContain("hush-admin2");
  expect((await sandbox.vm("app")).config.uuid).toBe(config.uuid);
  await tf.expectSettled();

  set(3, { a: "hush-a3" });
  await sandbox.inject({
    method: "ReconfigVM_Task",
    bodyIncludes: "hush-a3",
    action: { taskFault: "InvalidArgument", message: "No hush-a3 here" },
  });
  const failed = await tf.tryApply();
  expect(failed.errors.join()).toContain("No (write-only) here");
  expectNoSecret(tf, failed.output);
});

test("plain secrets become write-only in place and are then rotated, under OpenTofu", async (context) => {
  const { sandbox, tf, sent } = await setUp(context, { cli: "tofu" });
  const hcl = (version, key) => {
    const secret = (name, value) =>
      version
        ? `${name}_wo = ${JSON.stringify(value)}\n${name}_wo_version = ${version}`
        : `${name} = ${JSON.stringify(value)}`;
    const suffix = version || 1;
    const linux = (owner: string): string => `linux_options {
      host_name = "a"
      domain    = "example.test"
      ${secret("script_text", `echo hush-${owner}-script${suffix}`)}
    }`;
    const windows = (owner: string): string => `windows_options {
      computer_name     = "a"
      join_domain       = "example.test"
      domain_admin_user = "joiner"
      ${WINDOWS_SECRETS.map((name) => secret(name, `hush-${owner}-${name}${suffix}`)).join("\n")}
    }`;
    const sysprep = (owner: string): string => secret("windows_sysprep_text", `<a>hush-${owner}-sysprep${suffix}</a>`);
    const guests = Object.entries({ linux, windows, sysprep }).map(
      ([name, identity]) => `
      resource "vsphere_guest_os_customization" "${name}" {
        name = "${name}"
        type = "${name === "linux" ? "Linux" : "Windows"}"
        spec {
          ${identity("spec")}
        }
      }
      resource "vsphere_virtual_machine" "${name}" {
        name                = "${name}"
        resource_pool_id    = local.sandbox.pool
        datastore_id        = local.sandbox.datastore
        guest_id            = "${name === "linux" ? "ubuntu64Guest" : "windows2019srv_64Guest"}"
        on_customize_change = "${name === "sysprep" ? "replace" : "recustomize"}"
        ${secret("extra_config", { "guestinfo.token": `hush${suffix}` })}
        network_interface { network_id = local.sandbox.networks[0] }
        clone {
          template_uuid = local.sandbox.template
          customize {
            ${identity("vm")}
          }
        }
      }`,
    );
    return `
      resource "vsphere_license" "it" {
        ${secret("license_key", key)}
        labels = { site = "dublin" }
      }
      resource "vsphere_license" "spare" {
        count                  = 2
        license_key_wo         = "HUSH\${count.index + 7}-BBBBB-CCCCC-DDDDD-EEEEE"
        license_key_wo_version = 1
      }
      resource "vsphere_host" "it" {
        hostname   = "esx.example.test"
        username   = "root"
        datacenter = local.sandbox.datacenter
        depends_on = [vsphere_license.spare]
        ${secret("password", `hush-host${suffix}`)}
        ${secret("license", KEY.replace("1", suffix + 6))}
      }
      resource "vsphere_content_library" "it" {
        name            = "images"
        storage_backing = [local.sandbox.datastore]
        publication {
          published             = true
          authentication_method = "BASIC"
          ${secret("password", `hush-library${suffix}`)}
          ${version === 2 ? 'previous_password_wo = "hush-library1"' : ""}
        }
      }
      resource "vsphere_content_library" "copy" {
        name            = "copy"
        storage_backing = [local.sandbox.datastore]
        subscription {
          subscription_url      = vsphere_content_library.it.publication[0].publish_url
          authentication_method = "BASIC"
          username              = "vcsp"
          ${secret("password", `hush-library${suffix}`)}
        }
      }
      ${guests.join("")}`;
  };
  const licenses = async () => JSON.stringify((await sandbox.object("LicenseManager")).licenses);
  const notes = () => JSON.parse(atob(instancesOf(tf.stateFile())["vsphere_virtual_machine.sysprep"].private)).holdfast;

  await tf.apply(hcl(0, KEY));
  const [{ id }, { customized }] = [tf.state("vsphere_virtual_machine.sysprep"), notes()];
  await tf.apply(hcl(1, KEY));
  expectNoSecret(tf);
  expect(notes().customized).not.toBe(customized);
  expect([...(await sent("RemoveLicense")), ...(await sent("ReconnectHost_Task"))]).toEqual([]);
  expect(settingsOf(await sandbox.vm("sysprep"))["guestinfo.token"]).toBe("hush1");

  const rotated = await tf.apply(hcl(2, KEY.replace("1", "2")));
  expectNoSecret(tf, rotated.output);
  expect(await licenses()).toContain("HUSH2");
  expect(await licenses()).not.toContain("HUSH1");
  for (const name of ["script", ...WINDOWS_SECRETS]) {
    expect((await sent("OverwriteCustomizationSpec")).join()).toContain(`hush-spec-${name}2`);
    expect((await sent("CustomizeVM_Task")).join()).toContain(`hush-vm-${name}2`);
  }
  expect((await sent("OverwriteCustomizationSpec")).join()).toContain("hush-spec-sysprep2");
  expect(await sent("ReconnectHost_Task")).toEqual([expect.stringContaining("hush-host2")]);
  expect((await sent("UpdateAssignedLicense")).at(-1)).toContain("HUSH8");
  for (const kind of ["local", "subscribed"]) {
    expect((await sent(`PATCH /rest/com/vmware/content/${kind}-library`)).at(-1)).toContain("hush-library2");
  }
  expect(settingsOf(await sandbox.vm("sysprep"))["guestinfo.token"]).toBe("hush2");
  expect(tf.state("vsphere_virtual_machine.sysprep").id).toBe(id);
  await tf.expectSettled();
});
