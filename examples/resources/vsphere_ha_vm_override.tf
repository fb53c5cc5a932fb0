resource "vsphere_ha_vm_override" "database" {
  compute_cluster_id     = data.vsphere_compute_cluster.cluster.id
  virtual_machine_id     = vsphere_virtual_machine.shop["shop-db"].id
  ha_vm_restart_priority = "highest"
}
