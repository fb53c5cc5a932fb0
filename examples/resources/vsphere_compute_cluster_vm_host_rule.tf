resource "vsphere_compute_cluster_vm_host_rule" "licensed_hosts" {
  name                     = "licensed-hosts"
  compute_cluster_id       = data.vsphere_compute_cluster.cluster.id
  vm_group_name            = vsphere_compute_cluster_vm_group.databases.name
  affinity_host_group_name = vsphere_compute_cluster_host_group.rack_a.name
  mandatory                = true
}
