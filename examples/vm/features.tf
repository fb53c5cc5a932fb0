# A template, and a protected server that is cloned from it and set up by cloud-init.

resource "vsphere_virtual_machine" "golden" {
  name             = "golden"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  template         = true

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
}

resource "vsphere_virtual_machine" "db" {
  name                = "db"
  resource_pool_id    = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id        = data.vsphere_datastore.ds.id
  power_state         = "on"
  deletion_protection = true
  boot_order          = ["disk", "network"]
  usb_controllers     = ["usb3"]

  clone {
    template_uuid = vsphere_virtual_machine.golden.id
  }

  cloud_init {
    metadata  = { "instance-id" = "db-1", "local-hostname" = "db" }
    user_data = "#cloud-config\n${yamlencode({ packages = ["postgresql"] })}"
  }

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }

  network_interface {
    network_id = data.vsphere_network.net[1].id
    connected  = false
  }

  serial_port {
    service_uri = "telnet://:7001"
  }
}

output "db_addresses" {
  value = vsphere_virtual_machine.db.network_interface[0].ip_addresses
}
