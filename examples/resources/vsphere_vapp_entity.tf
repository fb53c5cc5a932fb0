resource "vsphere_virtual_machine" "orders_db" {
  name             = "orders-db"
  resource_pool_id = vsphere_vapp_container.shop.id
  datastore_id     = data.vsphere_datastore.ds.id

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

resource "vsphere_vapp_entity" "orders_db" {
  container_id   = vsphere_vapp_container.shop.id
  target_id      = vsphere_virtual_machine.orders_db.moid
  start_order    = 1
  wait_for_guest = true
  stop_action    = "guestShutdown"
}
