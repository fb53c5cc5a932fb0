import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLab } from "../support/lab.ts";
import { scratchDirectory } from "../support/processes.ts";
import { workspace } from "../support/terraform.ts";

const SECRETS = {
  admin: "local-admin-s3cret",
  domain: "domain-admin-s3cret",
  product: "product-key-s3cret",
  script: "script-s3cret",
  sysprep: "sysprep-s3cret",
  property: "vapp-s3cret",
  userdata: "userdata-s3cret",
};

function configuration(lab) {
  const vm = (name, body, customize) => `
    resource "vsphere_virtual_machine" "${name}" {
      name             = "${name}"
      resource_pool_id = "${lab.placement.resource_pool_id}"
      datastore_id     = "${lab.placement.datastore_id}"
      network_interface { network_id = "${lab.networks[0]}" }
      ${body}
      clone {
        template_uuid = "${lab.template}"
        customize {
          ${customize}
        }
      }
    }`;
  const windows = 'guest_id = "windows9Server64Guest"';
  const linux = `
      extra_config = { "guestinfo.userdata" = var.secrets.userdata }
      vapp {
        allow_new_properties = true
        properties           = { db = var.secrets.property }
      }`;
  const linuxOptions = `linux_options {
            host_name   = "linux"
            domain      = "example.test"
            script_text = var.secrets.script
          }`;
  const windowsOptions = `windows_options {
            computer_name         = "windows"
            admin_password        = var.secrets.admin
            join_domain           = "example.test"
            domain_admin_user     = "joiner"
            domain_admin_password = var.secrets.domain
            product_key           = var.secrets.product
          }`;
  return `
    variable "secrets" { sensitive = true }
    ${vm("linux", `${linux}\ntags = ["${lab.tag}"]`, linuxOptions)}
    ${vm("windows", windows, windowsOptions)}
    ${vm("sysprep", windows, "windows_sysprep_text = var.secrets.sysprep")}`;
}

function filesIn(directory) {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map(({ parentPath, name }) => ({ name, text: readFileSync(join(parentPath, name), "utf8") }));
}

test("no password, login or sensitive value appears with TF_LOG=TRACE and client_debug", async () => {
  const lab = await startLab();
  onTestFinished(lab.stop);
  lab.tag = await lab.makeTag("secrets");
  const { sandbox } = lab;
  const [debug, logins] = [scratchDirectory(), scratchDirectory()];
  const env = {
    TF_LOG: "TRACE",
    VSPHERE_CLIENT_DEBUG: "true",
    VSPHERE_CLIENT_DEBUG_PATH: debug,
    // Saving the logins is how the test learns them.
    VSPHERE_PERSIST_SESSION: "true",
    VSPHERE_VIM_SESSION_PATH: logins,
    VSPHERE_REST_SESSION_PATH: logins,
  };
  const tf = await workspace(sandbox, { env, prelude: false });
  tf.file("terraform.tfvars.json", JSON.stringify({ secrets: SECRETS }));
  tf.write(configuration(lab));

  // A retry and a failure are logged too, and the second apply reads back what the first one wrote.
  await sandbox.inject({ method: "Login", action: { drop: "reply" } });
  await sandbox.inject({
    method: "CustomizeVM_Task",
    bodyIncludes: SECRETS.admin,
    action: { taskFault: "CustomizationFault" },
  });
  const [failed, finished] = [await tf.run("apply", "-auto-approve"), await tf.run("apply", "-auto-approve")];
  const withoutLog = ({ output }) => output.replace(/^\d{4}-.*\n/gm, "");
  expect([failed.code, finished.code], withoutLog(finished)).toEqual([1, 0]);

  const sent = (await sandbox.requests()).map(({ body }) => body).join();
  for (const secret of [sandbox.password, ...Object.values(SECRETS)]) expect(sent).toContain(secret);
  const tokens = filesIn(logins).map(({ text }) => text);
  expect(tokens).toHaveLength(2);
  const written = [...filesIn(debug), { name: "the CLI's output", text: failed.output + finished.output }];
  expect(written.filter(({ name }) => name.includes("CustomizeVM_Task.request"))).toHaveLength(4);
  expect(failed.output).toContain("CustomizeVM_Task: HTTP 200");

  const basic = Buffer.from(`${sandbox.user}:${sandbox.password}`).toString("base64");
  const secrets = [sandbox.password, basic, ...tokens, ...Object.values(SECRETS)];
  const leaks = written.flatMap(({ name, text }) =>
    secrets
      .filter((secret) => text.includes(secret))
      .map((secret) => `${name}: ${text.substr(text.indexOf(secret) - 80, 120)}`),
  );
  expect(leaks).toEqual([]);
});
