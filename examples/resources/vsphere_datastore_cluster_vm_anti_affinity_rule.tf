resource "vsphere_virtual_machine" "ledger" {
  count                = 2
  name                 = "ledger-${count.index}"
  resource_pool_id     = vsphere_resource_pool.batch.id
  datastore_cluster_id = vsphere_datastore_cluster.filers.id
  depends_on           = [vsphere_nas_datastore.filer]

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
  disk {
    label = "disk0"
    size  = 1
  }
  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
}

resource "vsphere_datastore_cluster_vm_anti_affinity_rule" "ledgers_apart" {
  name                 = "ledgers-apart"
  datastore_cluster_id = vsphere_datastore_cluster.filers.id
  virtual_machine_ids  = vsphere_virtual_machine.ledger[*].id
}
