import { BOTH, dependsOn, TEXTS } from "../draft.ts";
import { site } from "../site.ts";

const COLOURS = { start_state: ["green"], final_state: ["yellow"] };

export const inventory = {
  folders(it) {
    const { dice } = it;
    const type = dice.pick("type", ["vm", "host", "datastore", "network", "datacenter"]);
    const place = { type, ...(type !== "datacenter" && { datacenter_id: site.datacenter }) };
    const outer = it.resource("folder", { path: it.name(), ...place, ...it.labels() });
    const path = `${outer("path")}/${it.name("inner", dice.editable)}`;
    const inner = it.resource("folder", { path, ...place }, "inner");
    it.lookup("folder", { path: `${type === "datacenter" ? "" : `/DC0/${type}`}/${path}` }, [inner]);
  },
  datacenter(it) {
    const folder = it.dice.chance("filed") && it.resource("folder", { path: it.mark, type: "datacenter" });
    const place = folder && { folder: folder("path") };
    const made = it.resource("datacenter", { name: it.name("site"), ...place, ...it.labels() });
    it.lookup("datacenter", { name: made("name") }, [made]);
  },
  tags(it) {
    const { dice } = it;
    const category = it.resource("tag_category", {
      name: it.name("", dice.editable),
      ...dice.all({
        cardinality: ["SINGLE", "MULTIPLE"],
        associable_types: [[], ["Folder"], ["VirtualMachine", "Folder", "Datastore"]],
      }),
      ...dice.editable.some({ description: TEXTS }, 0.6),
    });
    const description = dice.at("tag").editable.some({ description: TEXTS }, 0.6);
    const tag = it.resource("tag", { name: it.name("tag", dice.editable), category_id: category(), ...description });
    const folder = it.resource("folder", { path: it.mark, type: "vm", datacenter_id: site.datacenter, tags: [tag()] });
    it.lookup("tag_category", dice.pick("by", [{ name: category("name") }, { id: category() }]), [category]);
    it.lookup("tag", dice.pick("by", [{ name: tag("name"), category_id: category() }, { id: tag() }]), [tag]);
    it.lookup("dynamic", { filter: [tag()], ...dice.some({ type: ["Folder"], name_regex: ["^cfg"] }) }, [folder]);
  },
  attribute(it) {
    const type = it.dice.some({ managed_object_type: ["", "VirtualMachine", "Folder"] }, 0.7);
    const made = it.resource("custom_attribute", { name: it.name("", it.dice.editable), ...type });
    it.lookup("custom_attribute", { name: made("name") }, [made]);
  },
  alarm(it) {
    const dice = it.dice.editable;
    const action = (label, more = {}) => [
      { ...dice.all(COLOURS), ...dice.at(label).some({ repeat: BOTH, ...more }, 0.6) },
    ];
    const metric = { metric_counter_id: 2, object_type: "HostSystem", operator: "isAbove", red: 9000 };
    const state = { object_type: "HostSystem", operator: "isEqual", state_path: "runtime.connectionState" };
    const event = { event_type_id: "vim.event.HostConnectionLostEvent", object_type: "HostSystem", status: "yellow" };
    const comparison = [{ attribute_name: "host.name", operator: "startsWith", value: "a & b" }];
    const entity = { entity_type: "Folder", entity_id: it.dice.pick("entity", ["«/»", "«/DC0/host»"]) };
    const made = it.resource("alarm", {
      name: it.name(),
      description: dice.pick("description", TEXTS.slice(1)),
      ...entity,
      ...dice.some({ enabled: BOTH, expression_operator: ["or", "and"] }),
      ...it.dice.pick("trigger", [
        { metric_expression: [{ ...metric, ...dice.some({ yellow: [7500], "red_interval yellow_interval": [300] }) }] },
        { state_expression: [{ ...state, red: "notResponding", ...dice.some({ yellow: ["disconnected"] }) }] },
        { event_expression: [{ ...event, ...dice.some({ comparison: [comparison] }, 0.5) }] },
      ]),
      ...dice.some({
        email_action: [action("email", { "to cc": ["a@example.test"], "subject body": TEXTS })],
        snmp_action: [action("snmp")],
        advanced_action: [[{ ...action("advanced")[0], name: "EnterMaintenanceMode_Task" }]],
      }),
    });
    it.lookup("alarm", { name: made("name"), ...entity }, [made]);
  },
  access(it) {
    const dice = it.dice.editable;
    const privileges = ["VirtualMachine.Interact.PowerOn", "Datastore.Browse", "Network.Assign"];
    const role = it.resource("role", {
      name: it.name("", dice),
      ...dice.some({ role_privileges: [[], privileges, privileges.slice(1)] }, 0.8),
    });
    const builtIn = it.lookup("role", { label: it.dice.pick("label", ["Read-only", "Administrator"]) });
    const folder = it.resource("folder", { path: it.mark, type: "vm", datacenter_id: site.datacenter });
    const permissions = dice.list("permissions", [1, 2, 3], (own, index) => ({
      user_or_group: ["CORP\\ops", "CORP\\Auditors", "CORP\\svc deploy"][index],
      is_group: index < 2,
      ...own.all({ propagate: BOTH, role_id: [role(), builtIn()] }),
    }));
    it.resource("entity_permissions", { entity_id: folder(), entity_type: "Folder", permissions, ...dependsOn(role) });
  },
  license(it) {
    const labels = it.dice.editable.some({ labels: [{}, { site: "R&D" }, { site: "a", rack: "7" }] }, 0.7);
    const made = it.resource("license", { license_key: `AAAAA-BBBBB-CCCCC-DDDDD-${it.mark}`, ...labels });
    it.lookup("license", { license_key: made("license_key") }, [made]);
  },
  lookups(it) {
    const { dice } = it;
    const datacenter_id = site.datacenter;
    const host_id = dice.pick("host", site.hosts);
    const named = (label, ...names) => ({ name: dice.pick(label, names), datacenter_id });
    const lookups = {
      datacenter: { name: "DC0" },
      compute_cluster: named("cluster", "DC0_C0", "/DC0/host/DC0_C0"),
      host: named("host name", "DC0_C0_H1", "DC0_H0", "DC0_C0/DC0_C0_H2"),
      resource_pool: named("pool", "DC0_C0/Resources", "child", "/DC0/host/DC0_C0/Resources/child"),
      datastore: named("datastore", "LocalDS_0", "LocalDS_2"),
      datastore_cluster: named("pod", "DC0_POD0"),
      network: named("network", "VM Network", "DC0_DVPG1", "/DC0/network/DC0_DVPG2"),
      distributed_virtual_switch: named("switch", "DVS0"),
      virtual_machine: named("vm", "linux", "golden", "windows", "/DC0/vm/DC0_H0_VM0"),
      folder: { path: dice.pick("folder", ["/", "/DC0/vm", "/DC0/vm/team/web & db"]) },
      storage_policy: { name: "vSAN Default Storage Policy" },
      content_library: { name: "images" },
      content_library_item: { name: "appliance", type: "ovf", library_id: site.library },
      host_pci_device: {
        host_id,
        ...dice.pick("pci", [{ name_regex: "(?i)scsi" }, { vendor_id: "15ad", class_id: "200" }]),
      },
      host_vgpu_profile: { host_id },
      host_base_images: {},
      host_thumbprint: { address: "127.0.0.1", port: `\${split(":", "${site.server}")[1]}`, insecure: true },
      vmfs_disks: { host_system_id: host_id, filter: "^mpx", ...dice.some({ rescan: BOTH }) },
      ovf_vm_template: {
        name: it.mark,
        resource_pool_id: site.pool,
        host_system_id: host_id,
        datastore_id: site.datastores[0],
        local_ovf_path: dice.pick("file", ["appliance.ova", "appliance.ovf"]),
        ...dice.some({ deployment_option: ["small", "large"], disk_provisioning: ["thin"] }),
      },
    };
    for (const [type, body] of dice.subset("lookups", Object.entries(lookups))) it.lookup(type, body);
  },
};
