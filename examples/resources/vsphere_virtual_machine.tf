# This example also runs on plain vcsim.
resource "vsphere_virtual_machine" "app" {
  name             = "app01"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  num_cpus         = 2
  memory           = 4096

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
    customize {
      linux_options {
        host_name = "app01"
        domain    = "example.com"
      }
      network_interface {
        ipv4_address = "192.0.2.10"
        ipv4_netmask = 24
      }
      ipv4_gateway = "192.0.2.1"
    }
  }

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }

  disk {
    label = "system"
    size  = 20
  }
  disk {
    label          = "data"
    size           = 100
    unit_number    = 1
    keep_on_remove = true
  }
}
