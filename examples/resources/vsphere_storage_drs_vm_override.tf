resource "vsphere_storage_drs_vm_override" "ledger" {
  datastore_cluster_id  = vsphere_datastore_cluster.filers.id
  virtual_machine_id    = vsphere_virtual_machine.ledger[0].id
  sdrs_automation_level = "manual"
}
