const path = ({ id, moid }, { pathOf }) => pathOf(moid ?? id);
const ownId = ({ id }) => id;
const inCluster = (more) => (it, server) =>
  JSON.stringify({ compute_cluster_path: server.pathOf(it.compute_cluster_id), ...more(it, server) });
const inPod = (more) => (it, server) =>
  JSON.stringify({ datastore_cluster_path: server.pathOf(it.datastore_cluster_id), ...more(it, server) });
const name = (it) => ({ name: it.name });
const vmPath = (it, { pathWithUuid }) => ({ virtual_machine_path: pathWithUuid(it.virtual_machine_id) });

/** The id by which the incumbent imports each type that it can. */
const IMPORT_IDS = {
  [`virtual_machine folder datacenter compute_cluster datastore_cluster resource_pool vapp_container
    distributed_port_group`]: path,
  [`content_library content_library_item host host_port_group host_virtual_switch nas_datastore role vapp_entity
    vnic`]: ownId,
  [`compute_cluster_host_group compute_cluster_vm_group compute_cluster_vm_affinity_rule compute_cluster_vm_host_rule
    compute_cluster_vm_anti_affinity_rule compute_cluster_vm_dependency_rule`]: inCluster(name),
  "custom_attribute tag_category": (it) => it.name,
  "drs_vm_override ha_vm_override": inCluster(vmPath),
  dpm_host_override: inCluster((it, { pathOf }) => ({ host_path: pathOf(it.host_system_id) })),
  datastore_cluster_vm_anti_affinity_rule: inPod(name),
  storage_drs_vm_override: inPod(vmPath),
  distributed_virtual_switch: ({ id }, { pathWithUuid }) => pathWithUuid(id),
  tag: (it, { survey }) => JSON.stringify({ category_name: survey.Category[it.category_id].name, tag_name: it.name }),
  virtual_disk: (it) => JSON.stringify({ virtual_disk_path: `/DC0/[${it.datastore}]${it.vmdk_path}` }),
  vmfs_datastore: (it) => `${it.id}:${it.host_system_id}`,
};

export function importIdOf(address, state, names) {
  const type = /^vsphere_(\w+)/.exec(address)?.[1];
  const [, idOf] = Object.entries(IMPORT_IDS).find(([types]) => types.split(/\s+/).includes(type)) ?? [];
  const pathWithUuid = (uuid) => /«(.*) uuid»/.exec(names.of(uuid))[1];
  return idOf?.(state, { survey: names.survey, pathOf: (moid) => names.pathOf(moid), pathWithUuid });
}
