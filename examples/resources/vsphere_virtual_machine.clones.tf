# A clone of a VM as it was at a snapshot. Its adapter stays unplugged, since the original has the same address.
resource "vsphere_virtual_machine" "rehearsal" {
  name             = "rehearsal"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  clone {
    template_uuid = vsphere_virtual_machine_snapshot.before_upgrade.virtual_machine_uuid
    snapshot_name = vsphere_virtual_machine_snapshot.before_upgrade.snapshot_name
  }
  network_interface {
    network_id      = data.vsphere_network.net[0].id
    connected       = false
    start_connected = false
  }
}

# An instant clone of a running VM. The guest reads its new name from guestinfo.
resource "vsphere_virtual_machine" "runner" {
  name             = "runner"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  extra_config     = { "guestinfo.hostname" = "runner" }

  clone {
    template_uuid = vsphere_virtual_machine.reports.id
    instant_clone = true
  }
}
