resource "vsphere_drs_vm_override" "database" {
  compute_cluster_id   = data.vsphere_compute_cluster.cluster.id
  virtual_machine_id   = vsphere_virtual_machine.shop["shop-db"].id
  drs_enabled          = true
  drs_automation_level = "partiallyAutomated"
}
