resource "vsphere_compute_cluster_vm_dependency_rule" "databases_first" {
  name                     = "databases-first"
  compute_cluster_id       = data.vsphere_compute_cluster.cluster.id
  vm_group_name            = vsphere_compute_cluster_vm_group.frontends.name
  dependency_vm_group_name = vsphere_compute_cluster_vm_group.databases.name
}
