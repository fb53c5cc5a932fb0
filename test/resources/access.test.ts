import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Client, moRef } from "../../src/vsphere/index.ts";
import { lifecycle } from "../support/lifecycle.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const KEY = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE";
const CLUSTER = moRef("ClusterComputeResource", "domain-c33");
const ROOT = moRef("Folder", "group-d1");
const AUTHORIZATION = moRef("AuthorizationManager", "AuthorizationManager");
const LICENSES = moRef("LicenseManager", "LicenseManager");

/** A sandbox, and a client that acts as another user. */
async function lab({ onTestFinished }, options = {}) {
  const sandbox = await startSandbox(options);
  const { server, user, password, certificatePath } = sandbox;
  const vc = new Client({ server, user, password, caCertificate: certificatePath });
  onTestFinished(() => vc.close().then(() => sandbox.stop()));
  const grants = async (entity) => {
    const held = await vc.call("RetrieveEntityPermissions", AUTHORIZATION, { entity, inherited: false });
    return held.map(({ principal, roleId, propagate }) => `${principal} ${roleId} ${propagate}`).sort();
  };
  return { sandbox, vc, grants };
}

const grant = (principal, role, propagate = true) => `permissions {
  user_or_group = ${JSON.stringify(principal)}
  is_group      = true
  role_id       = ${role}
  propagate     = ${propagate}
}\n`;
const on = ({ type, value }) => `entity_type = "${type}"\nentity_id = "${value}"\n`;
const permissions = (name, entity, ...blocks) =>
  `resource "vsphere_entity_permissions" "${name}" {\n${on(entity)}${blocks.join("")}}\n`;
const example = (kind) => (type) => readFileSync(`examples/${kind}/vsphere_${type}.tf`, "utf8");

describe.concurrent("roles, permissions, licenses and alarms", () => {
  test("go through their life", async (context) => {
    const { sandbox, vc, grants } = await lab(context);
    await sandbox.govc("role.create", "first");
    const alarm = `${on(CLUSTER)}
      state_expression {
        object_type = "HostSystem"
        state_path  = "runtime.connectionState"
        operator    = "isEqual"
        yellow      = "disconnected"
        red         = "notResponding"
      }\n`;
    const when = 'start_state = "yellow"\nfinal_state = "red"\n';
    await lifecycle(sandbox, {
      "vsphere_role.ops": {
        create: 'name = "ops"\nrole_privileges = ["System.View", "Datastore.Browse"]',
        created: { name: "ops", privileges: ["Datastore.Browse"] },
        edit: 'name = "operators"\nrole_privileges = ["Network.Assign", "Alarm.Acknowledge"]',
        edited: { name: "operators", privileges: ["Alarm.Acknowledge", "Network.Assign"] },
        cleared: 'name = "operators"',
        afterClearing: { privileges: [] },
        async observe({ id }) {
          const role = (await sandbox.object("AuthorizationManager")).roleList.find((it) => `${it.roleId}` === id);
          return role && { ...role, privileges: role.privilege.filter((it) => !it.startsWith("System.")).sort() };
        },
        importId: ({ id }) => id,
        remove: () => sandbox.govc("role.remove", "operators"),
      },
      "vsphere_entity_permissions.cluster": {
        create: on(CLUSTER) + grant("CORP\\ops", "vsphere_role.ops.id") + grant("CORP\\audit", -2),
        created: { held: ["CORP\\audit -2 true", "CORP\\ops 1 true"] },
        edit: on(CLUSTER) + grant("CORP\\dev", -2) + grant("CORP\\ops", "vsphere_role.ops.id", false),
        edited: { held: ["CORP\\dev -2 true", "CORP\\ops 1 false"] },
        observe: () => grants(CLUSTER).then((held) => (held.length > 0 ? { held } : undefined)),
        importId: JSON.stringify({ entity_type: CLUSTER.type, entity_id: CLUSTER.value }),
        async remove() {
          for (const user of ["CORP\\dev", "CORP\\ops"]) {
            await vc.call("RemoveEntityPermission", AUTHORIZATION, { entity: CLUSTER, user, isGroup: true });
          }
        },
      },
      "vsphere_license.hosts": {
        create: `license_key = "${KEY}"\nlabels = { site = "dublin", owner = "it" }`,
        created: { labels: ["owner=it", "site=dublin"] },
        edit: `license_key = "${KEY}"\nlabels = { site = "cork" }`,
        edited: { labels: ["site=cork"] },
        cleared: `license_key = "${KEY}"`,
        afterClearing: { labels: [] },
        async observe() {
          const found = (await sandbox.object("LicenseManager")).licenses.find((it) => it.licenseKey === KEY);
          return found && { labels: (found.labels ?? []).map(({ key, value }) => `${key}=${value}`).sort() };
        },
        importId: KEY,
        importBody: `license_key = "${KEY}"`,
        remove: () => vc.call("RemoveLicense", LICENSES, { licenseKey: KEY }),
      },
      "vsphere_alarm.host": {
        create: `${alarm}name = "lost"\ndescription = "a <host>"\nsnmp_action {\n${when}}`,
        created: { name: "lost", description: "a <host>", enabled: true, entity: CLUSTER },
        edit: `${alarm}name = "gone"\ndescription = "b"\nenabled = false\nexpression_operator = "and"
          event_expression {
            event_type_id = "vim.event.HostConnectionLostEvent"
            object_type   = "hostSystem"
            status        = "red"
          }
          advanced_action {\n${when}name = "RebootHost_Task"\nrepeat = true\n}`,
        edited: {
          name: "gone",
          enabled: false,
          expression: {
            _type: "AndAlarmExpression",
            expression: [{ objectType: "HostSystem" }, { red: "notResponding" }],
          },
          action: { action: [{ action: { name: "RebootHost_Task" }, transitionSpecs: [{ repeats: true }] }] },
        },
        cleared: `${alarm}name = "gone"\ndescription = "b"`,
        afterClearing: { enabled: true, expression: { _type: "OrAlarmExpression", expression: [{}] }, acts: false },
        async observe({ id }) {
          const info = (await vc.read("Alarm", id, ["info"]))?.info;
          return info && { ...info, acts: info.action !== undefined };
        },
        importId: "gone",
        remove: ({ id }) => vc.call("RemoveAlarm", moRef("Alarm", id)),
      },
    });
  });

  test("the examples apply, and leave alone what others add", async (context) => {
    const { sandbox, vc, grants } = await lab(context);
    const tf = await workspace(sandbox);
    const examples = [
      ...["role", "entity_permissions", "license", "alarm"].map(example("resources")),
      ...["role", "license", "alarm", "dynamic"].map(example("data-sources")),
    ].join("");
    await tf.apply(examples);
    expect(tf.state("data.vsphere_dynamic.staging").id).toBe(tf.state("vsphere_folder.staging").id);
    expect(tf.state("data.vsphere_license.hosts").labels).toEqual({ site: "dublin" });
    const { id, email_action } = tf.state("data.vsphere_alarm.host_lost");
    expect(email_action).toMatchObject([{ to: "oncall@example.com" }]);

    const info = async () => (await vc.read("Alarm", id, ["info"])).info;
    const { name, description, enabled, expression, action } = await info();
    action.action.push({ ...action.action[0], action: { _type: "RunScriptAction", script: "page.sh" } });
    const spec = { name, description, enabled, expression, action, actionFrequency: 600 };
    await vc.call("ReconfigureAlarm", moRef("Alarm", id), { spec });
    await vc.call("UpdateLicenseLabel", LICENSES, { licenseKey: KEY, labelKey: "cost", labelValue: "7" });
    const theirs = { principal: "CORP\\backup", group: false, roleId: 0, propagate: false };
    await vc.call("SetEntityPermissions", AUTHORIZATION, { entity: CLUSTER, permission: [theirs] });

    await tf.apply(examples.replace("oncall@", "noc@").replace("dublin", "cork").replace("auditors", "compliance"));
    expect(await info()).toMatchObject({
      actionFrequency: 600,
      action: { action: [{ action: { toList: "noc@example.com" } }, { action: { script: "page.sh" } }] },
    });
    expect(tf.state("data.vsphere_license.hosts").labels).toEqual({ site: "cork", cost: "7" });
    expect(await grants(CLUSTER)).toEqual([
      "CORP\\backup 0 false",
      "CORP\\compliance -2 true",
      "CORP\\operators 0 true",
    ]);

    const { errors } = await tf.tryApply(undefined, "-destroy");
    expect(errors).toEqual([expect.stringContaining("still granted to CORP\\backup on /DC0/host/DC0_C0")]);
    expect(await grants(CLUSTER)).toEqual(["CORP\\backup 0 false"]);
  });

  test("vmware/vsphere's state settles in any order, and never costs the administrators their access", async (context) => {
    const { sandbox, vc, grants } = await lab(context);
    const tf = await workspace(sandbox, { prelude: false });
    const permission = ["CORP\\A", "CORP\\B"].map((principal) => ({
      principal,
      group: true,
      roleId: -2,
      propagate: true,
    }));
    const resources = [];
    for (const [name, entity] of Object.entries({ root: ROOT, cluster: CLUSTER })) {
      await vc.call("SetEntityPermissions", AUTHORIZATION, { entity, permission });
      const held = await vc.call("RetrieveEntityPermissions", AUTHORIZATION, { entity, inherited: false });
      const attributes = {
        id: entity.value,
        entity_id: entity.value,
        entity_type: entity.type,
        permissions: held.map(({ principal, group, roleId, propagate }) => {
          return { user_or_group: principal, is_group: group, role_id: `${roleId}`, propagate };
        }),
      };
      const provider = 'provider["registry.terraform.io/vmware/vsphere"]';
      resources.push({
        mode: "managed",
        type: "vsphere_entity_permissions",
        name,
        provider,
        instances: [{ attributes }],
      });
    }
    tf.file("terraform.tfstate", JSON.stringify({ version: 4, serial: 1, lineage: "x", resources }));
    const administrators = (await grants(ROOT)).filter((it) => !it.startsWith("CORP"));
    expect(administrators).not.toEqual([]);

    const blocks = [grant("b@corp.example.com", -2), grant("corp\\a", -2)];
    const { output, warnings } = await tf.apply(
      permissions("root", ROOT, ...blocks) + permissions("cluster", CLUSTER, ...blocks),
    );
    expect(output).toContain("0 added, 1 changed, 0 destroyed");
    expect(warnings[0]).toContain("Some permissions on group-d1 leave state but are not revoked");
    await tf.destroy();
    expect([await grants(ROOT), await grants(CLUSTER)]).toEqual([administrators, []]);
  });

  test("a standalone host takes a license; mistakes name their argument and hide the key", async (context) => {
    const { sandbox, vc } = await lab(context, { esx: true });
    const tf = await workspace(sandbox, { prelude: false });
    const license = (name, key, more = "") =>
      `resource "vsphere_license" "${name}" {\nlicense_key = "${key}"\n${more}\n}\n`;
    const planned = await tf.tryApply(`${license("a", KEY, 'labels = { a = "b" }')}
      resource "vsphere_role" "typo" {\nname = "x"\nrole_privileges = ["Datastore.Brwse"]\n}`);
    expect(planned.output).toContain("labels: A license label needs vCenter");
    expect(planned.output).toContain('no privilege "Datastore.Brwse". Did you mean "Datastore.Browse"?');

    const { errors } = await tf.tryApply(license("a", KEY) + license("b", "MISTYPED"));
    expect(errors).toEqual([expect.stringContaining("License is not valid")]);
    expect(errors[0]).not.toContain("MISTYPED");
    const { licenses } = await vc.read("LicenseManager", (await vc.about()).content.licenseManager.value, ["licenses"]);
    expect(licenses).toMatchObject([{ licenseKey: KEY }]);
  });
});
