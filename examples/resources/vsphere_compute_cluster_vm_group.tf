# This example also runs on plain vcsim.
resource "vsphere_virtual_machine" "shop" {
  for_each                   = toset(["shop-db", "shop-web1", "shop-web2"])
  name                       = each.key
  resource_pool_id           = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id               = data.vsphere_datastore.ds.id
  guest_id                   = "ubuntu64Guest"
  wait_for_guest_net_timeout = 0

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
  disk {
    label = "disk0"
    size  = 1
  }
}

resource "vsphere_compute_cluster_vm_group" "databases" {
  name                = "databases"
  compute_cluster_id  = data.vsphere_compute_cluster.cluster.id
  virtual_machine_ids = [vsphere_virtual_machine.shop["shop-db"].id]
}

resource "vsphere_compute_cluster_vm_group" "frontends" {
  name                = "frontends"
  compute_cluster_id  = data.vsphere_compute_cluster.cluster.id
  virtual_machine_ids = [for name in ["shop-web1", "shop-web2"] : vsphere_virtual_machine.shop[name].id]
}
