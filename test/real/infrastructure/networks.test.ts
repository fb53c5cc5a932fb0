import { expect, test } from "vitest";
import { moRef } from "../../../src/vsphere/index.ts";
import { site } from "./site.ts";

const { sandbox, vc, manage } = await site({ awkward: true, apiVersion: "9.0" });
const { datacenter, cluster, networks } = await sandbox.ids();
const shared = (await sandbox.object(networks[0])).config.distributedVirtualSwitch.value;
const distributed_virtual_switch_uuid = (await sandbox.object(shared)).uuid;

test("both of a port group's security override flags follow the one argument", async () => {
  const group = manage("distributed_port_group");
  const edits = [
    {},
    { security_policy_override_allowed: true },
    { security_policy_override_allowed: true, vlan_override_allowed: true },
    {},
  ];
  for (const edit of edits) {
    await group.settle({ name: "overridable", distributed_virtual_switch_uuid, ...edit });
    const allowed = edit.security_policy_override_allowed ?? false;
    expect((await sandbox.object(group.state().id)).config.policy).toMatchObject({
      securityPolicyOverrideAllowed: allowed,
      macManagementOverrideAllowed: allowed,
    });
  }
});

test.each([
  ["distributed_virtual_switch", { datacenter_id: datacenter }, { netflow_idle_flow_timeout: 30 }],
  ["distributed_virtual_switch", { datacenter_id: datacenter }, { directpath_gen2_allowed: true }],
  ["distributed_port_group", { distributed_virtual_switch_uuid }, { directpath_gen2_allowed: true }],
])("a %s settles, with a warning, on a setting that the server has retired: %#", async (type, place, setting) => {
  const [it, [argument]] = [manage(type), Object.keys(setting)];
  const plain = { name: `${type} ${argument}`, ...place };
  expect((await it.settle(plain)).warnings).toEqual([]);
  const { warnings } = await it.settle({ ...plain, ...setting });
  expect([...new Set(warnings)]).toEqual([expect.stringContaining(`${argument} has no effect`)]);
});

test("an edit of a VMkernel adapter leaves its other settings as they are", async () => {
  const [{ value: host }] = (await sandbox.object(cluster)).host;
  const adapter = manage("vnic");
  const wanted = {
    host,
    distributed_switch_port: distributed_virtual_switch_uuid,
    distributed_port_group: networks[1],
    ipv4: [{ ip: "192.0.2.10", netmask: "255.255.255.0", gw: "192.0.2.1" }],
  };
  await adapter.settle(wanted);
  const device = adapter.state().id.split("_").at(-1);
  const system = (await sandbox.object(host)).configManager.networkSystem.value;
  const spec = async () =>
    (await vc.read("HostNetworkSystem", system, ["networkInfo"])).networkInfo.vnic.find((it) => it.device === device)
      .spec;
  const nic = { ip: (await spec()).ip, tsoEnabled: false };
  await vc.call("UpdateVirtualNic", moRef("HostNetworkSystem", system), { device, nic });

  const jumbo = { ...wanted, mtu: 9000 };
  const moved = { ...jumbo, distributed_port_group: networks[2] };
  for (const edit of [jumbo, moved, { ...moved, ipv4: [{ ...wanted.ipv4[0], ip: "192.0.2.11" }] }]) {
    await adapter.settle(edit);
    expect(await spec()).toMatchObject({
      mtu: 9000,
      tsoEnabled: false,
      ip: { ipAddress: edit.ipv4[0].ip },
      ipRouteSpec: { ipRouteConfig: { defaultGateway: "192.0.2.1" } },
      distributedVirtualPort: { portgroupKey: edit.distributed_port_group },
    });
  }
});
