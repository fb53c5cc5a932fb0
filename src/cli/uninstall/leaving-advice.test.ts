import { describe, expect, test } from "vitest";
import { leavingAdvice } from "./leaving-advice.ts";

describe("advice on leaving", () => {
  const adviceFor = (attributes, mode = "managed") => {
    const instances = [{ index_key: "a", attributes }];
    return leavingAdvice({
      resources: [{ module: "module.m", mode, type: "vsphere_virtual_machine", name: "db", instances }],
    });
  };
  const disk = (label, provisioning, more) => ({ label, provisioning, thin_provisioned: true, ...more });

  test("names the write-only arguments, which state shows only by their versions", () => {
    const advice = adviceFor({ vapp: [{ properties_wo: null, properties_wo_version: 1 }] });
    expect(advice).toMatch(/Remove:\s+vapp.properties_wo\s+vapp.properties_wo_version/);
    expect(advice).toContain("apply that with Holdfast, in:\n  module.m.vsphere_virtual_machine.db");
    expect(adviceFor({ extra_config_wo_version: null })).not.toContain("write-only");
  });

  test("names default tags, attributes by name and types that the incumbent lacks", () => {
    const advice = adviceFor({ default_tag_ids: { "env/prod": "urn:1" }, custom_attributes: { owner: "ana" } });
    expect(advice).toMatch(/default_tag_ids.*\n.*\.db\n\nKey custom_attributes by id.*\n.*\.db\n/);
    expect(adviceFor({ default_tag_ids: null, custom_attributes: { 101: "ana" } })).not.toMatch(
      /ids in default_tag_ids|Key /,
    );
    const resources = [{ mode: "data", type: "vsphere_sso_user", name: "jo", instances: [] }];
    expect(leavingAdvice({ resources })).toContain("`state rm` them:\n  data.vsphere_sso_user.jo");
  });

  test("says what to do about the features that the incumbent has no words for", () => {
    const advice = adviceFor({
      template: true,
      cloud_init: [{ user_data: "#cloud-config" }],
      cdrom: [{ content_library_item_id: "item" }],
      disk: [{ label: "lun", controller_type: "scsi", slot: "1:0", rdm_lun: "naa.1" }],
    });
    expect(advice).toContain('in disk "lun": unit_number = 15');
    expect(advice).toMatch(/ {4}cloud_init\n {4}disk.rdm_lun\n {4}disk.slot\n/);
    for (const subject of ["raw device mapping", "manage templates", "cdrom's content_library_item_id"]) {
      expect(advice).toMatch(new RegExp(`${subject}.*\\n {2}module.m.vsphere_virtual_machine.db`));
      expect(adviceFor({ template: false, disk: [{ rdm_lun: "" }] })).not.toContain(subject);
    }
  });

  test("covers the other types' own arguments, and those that only the incumbent requires", () => {
    const resource = (mode: string, type: string, name: string, attributes: Record<string, unknown>) => ({
      ...{ mode, type, name },
      instances: [{ attributes }],
    });
    const advice = leavingAdvice({
      resources: [
        resource("managed", "vsphere_virtual_disk", "placed", { datastore_cluster_id: "group-p1" }),
        resource("managed", "vsphere_virtual_disk", "plain", { datastore_cluster_id: null }),
        resource("data", "vsphere_ovf_vm_template", "bare", { name: "a", host_system_id: null }),
        resource("data", "vsphere_virtual_machines", "all", {}),
      ],
    });
    expect(advice.match(/(?<=^ {2})\S*vsphere_[^:\n]*$/gm)).toEqual([
      "data.vsphere_virtual_machines.all",
      "vsphere_virtual_disk.placed",
      "data.vsphere_ovf_vm_template.bare",
    ]);
  });

  test("lists what the incumbent would change, replace or refuse", () => {
    const advice = adviceFor({
      firmware: "efi",
      num_cpus: 1,
      memory: 4096,
      scsi_type: "mixed",
      scsi_controller_count: 0,
      allow_restart: false,
      on_source_change: null,
      vtpm: [{ version: "2.0" }],
      clone: [{}],
      disk: [
        disk("thin", "thin"),
        disk("eager", "eager", { enforce_format: false }),
        disk("asked", "thin", { thin_provisioned: false }),
        disk("attached", "lazy", { attach: true }),
      ],
    });
    expect(advice.split("\n\n")[0]).toBe(`module.m.vsphere_virtual_machine.db["a"]
  Write out, if not there yet:
    firmware = "efi"
    memory = 4096
    scsi_controller_count = 0
    vtpm { version = "2.0" }
    in disk "eager": thin_provisioned = false, eagerly_scrub = true
    in disk "asked": thin_provisioned = true, eagerly_scrub = false
  Add:
    lifecycle { ignore_changes = [clone, scsi_type] }
  Remove:
    allow_restart
    disk.enforce_format`);
  });

  test("names the outputs that the incumbent lacks, and an argument of ours inside another type's block", () => {
    const outputs = /outputs of a VM:\n(.*?)\n\n/s.exec(adviceFor({}))[1].trim().split(/\s+/);
    expect(outputs).toEqual(
      expect.arrayContaining(["planned_effects", "disk.provisioning", "network_interface.ip_addresses"]),
    );
    expect(outputs).not.toContain("uuid");
    const instances = [{ attributes: { spec: [{ network_interface: [{ ipv6_only: true }] }] } }];
    const resources = [
      { mode: "managed", type: "vsphere_guest_os_customization", name: "six", instances },
      { mode: "managed", type: "random_id", name: "foreign", instances },
    ];
    const advice = leavingAdvice({ resources });
    expect(advice).toContain("Remove ipv6_only, in:\n  vsphere_guest_os_customization.six");
    expect(advice).not.toContain("foreign");
  });

  test("says what keeps the incumbent from replacing snapshots, disks, datastores and library items", () => {
    const stored = {
      virtual_machine_snapshot: [{ consolidate: true }, { consolidate: false }],
      content_library_item: [{ type: "ova", file_url: "https://ana:secret@example.com/a.ova" }, { type: "iso" }],
      nas_datastore: [{ security_type: "AUTH_SYS" }, { security_type: "" }],
      virtual_disk: [{ type: "lazy" }],
      datacenter: [{ name: "dublin" }],
    };
    const resources = Object.entries(stored).map(([type, all]) => {
      const instances = all.map((attributes, index_key) => ({ index_key, attributes }));
      return { mode: "managed", type: `vsphere_${type}`, name: "it", instances };
    });
    const advice = leavingAdvice({ resources });
    expect(advice).toContain(`vmware/vsphere would replace these. Write out, if not there yet:
  vsphere_virtual_machine_snapshot.it[0]: consolidate = true
  vsphere_content_library_item.it[0]: type = "ovf"
  vsphere_nas_datastore.it[0]: security_type = "AUTH_SYS"
  vsphere_virtual_disk.it[0]: lifecycle { ignore_changes = [type, adapter_type] }\n\n`);
    expect(advice).toMatch(/any vsphere_nas_datastore: .*remote_path/);
    expect(advice).toContain("any vsphere_datacenter: name, folder");
    expect(advice).not.toContain("secret@");
  });

  test("passes over a VM that needs nothing, and over data sources", () => {
    expect(adviceFor({ firmware: "bios", disk: [disk("a", "thin")] })).not.toContain(".db");
    expect(adviceFor({ firmware: "efi" }, "data")).not.toContain(".db");
  });
});
