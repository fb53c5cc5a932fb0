import { BOTH, dependsOn, TEXTS } from "../draft.ts";
import { site } from "../site.ts";

const AUTOMATION = ["manual", "automated"];

function filing(it) {
  return { ...it.dice.editable.maybe("place", [{ folder: "team" }, { folder: "" }]), ...it.labels() };
}

export const storage = {
  datastoreCluster(it) {
    const dice = it.dice.editable;
    const pod = it.resource("datastore_cluster", {
      name: it.name("", dice),
      datacenter_id: site.datacenter,
      ...filing(it),
      ...dice.some({
        "sdrs_enabled sdrs_default_intra_vm_affinity sdrs_io_load_balance_enabled": BOTH,
        [`sdrs_automation_level sdrs_io_balance_automation_level sdrs_policy_enforcement_automation_level
          sdrs_rule_enforcement_automation_level sdrs_space_balance_automation_level
          sdrs_vm_evacuation_automation_level sdrs_io_reservable_threshold_mode`]: AUTOMATION,
        "sdrs_free_space_utilization_difference sdrs_io_latency_threshold sdrs_io_load_imbalance_threshold": [10, 20],
        "sdrs_free_space_threshold sdrs_io_reservable_percent_threshold sdrs_space_utilization_threshold": [55, 70],
        "sdrs_load_balance_interval sdrs_io_reservable_iops_threshold": [120, 600],
        sdrs_free_space_threshold_mode: ["utilization", "freeSpace"],
        sdrs_advanced_options: [{}, { IgnoreAffinityRulesForMaintenance: "1" }],
      }),
    });
    it.lookup("datastore_cluster", { name: pod("name"), datacenter_id: site.datacenter }, [pod]);
  },
  storageRules(it) {
    const dice = it.dice.editable;
    const vms = ["a", "b", "c"].map((role) => it.existingVm(role, "-ds=LocalDS_2").uuid);
    const rule = it.resource("datastore_cluster_vm_anti_affinity_rule", {
      name: it.name(),
      datastore_cluster_id: site.pod,
      virtual_machine_ids: dice.pick("members", [vms, vms.slice(1)]),
      ...dice.some({ "enabled mandatory": BOTH }),
    });
    it.resource("storage_drs_vm_override", {
      datastore_cluster_id: site.pod,
      virtual_machine_id: vms[0],
      ...dice.some(
        { "sdrs_enabled sdrs_intra_vm_affinity": ["true", "false"], sdrs_automation_level: AUTOMATION },
        0.6,
      ),
      ...dependsOn(rule),
    });
  },
  nas(it) {
    const { dice } = it;
    const made = it.resource("nas_datastore", {
      name: it.name("", dice.editable),
      host_system_ids: dice.editable.pick("hosts", [site.hosts, site.hosts.slice(1)]),
      remote_hosts: ["nas.example.test"],
      remote_path: `/export/${it.mark}`,
      ...dice.maybe("version", [{ type: "NFS" }, { type: "NFS41" }, { type: "NFS41", security_type: "AUTH_SYS" }]),
      ...dice.some({ access_mode: ["readOnly", "readWrite"] }),
      ...filing(it),
    });
    it.lookup("datastore", { name: made("name"), datacenter_id: site.datacenter }, [made]);
  },
  vmfs(it) {
    const disks = [1, 2].map((number) => `naa.${it.mark}.${number}`);
    it.setup.push(...disks.map((argument) => ({ control: "addSharedDisk", argument })));
    it.resource("vmfs_datastore", {
      name: it.name("", it.dice.editable),
      host_system_id: "«/DC0/host/DC0_H0/DC0_H0»",
      disks: it.dice.edit ? disks : it.dice.pick("disks", [disks, disks.slice(0, 1)]),
      ...filing(it),
    });
  },
  disk(it) {
    const { dice } = it;
    const nested = dice.chance("nested");
    const disk = it.resource("virtual_disk", {
      vmdk_path: `${nested ? `${it.name("disks")}/` : ""}${it.name()}.vmdk`,
      datastore: "LocalDS_0",
      size: dice.edit ? 3 : 2,
      ...(nested && { create_directories: true }),
      ...dice.some({ datacenter: ["DC0"], type: ["thin", "lazy", "eagerZeroedThick"] }, 0.7),
    });
    if (it.edited) return;
    const attached = { attach: true, datastore_id: site.datastores[0], path: disk("vmdk_path") };
    it.resource("virtual_machine", {
      name: `${it.mark}-holder`,
      resource_pool_id: site.pool,
      datastore_id: site.datastores[0],
      guest_id: "ubuntu64Guest",
      network_interface: [{ network_id: site.networks[0] }],
      disk: [
        { label: "disk0", size: 1 },
        { label: "disk1", unit_number: 1, ...attached, ...dice.some({ disk_mode: ["independent_persistent"] }) },
      ],
    });
  },
  file(it) {
    const { dice } = it;
    const copy = { source_datacenter: "DC0", source_datastore: "LocalDS_0", source_file: "tools.iso" };
    const nested = dice.chance("nested");
    it.resource("file", {
      ...dice.pick("source", [{ source_file: "notes.txt" }, copy]),
      datacenter: "DC0",
      datastore: dice.pick("datastore", ["LocalDS_0", "LocalDS_1"]),
      destination_file: `${nested ? `${it.mark}/` : ""}${it.name("", dice.editable)}.txt`,
      ...(nested && { create_directories: true }),
    });
  },
  policy(it) {
    const dice = it.dice.editable;
    const tag_rules = dice.list("rules", [1, 1, 2], (own, index) => ({
      tag_category: "use",
      tags: index > 0 ? ["tag2"] : own.pick("tags", [["tag0"], ["tag1", "tag0"]]),
      ...own.some({ include_datastores_with_tags: BOTH }),
    }));
    const body = { name: it.name("", dice), tag_rules, ...dice.some({ description: TEXTS }, 0.6) };
    const made = it.resource("vm_storage_policy", body);
    it.lookup("storage_policy", { name: made("name") }, [made]);
  },
};
