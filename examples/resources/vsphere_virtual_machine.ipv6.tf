# A guest without IPv4. This needs vSphere 9.1.
resource "vsphere_virtual_machine" "six" {
  name             = "six"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
    customize {
      linux_options {
        host_name = "six"
        domain    = "example.com"
      }
      network_interface {
        ipv6_address = "2001:db8::6"
        ipv6_netmask = 64
        ipv6_only    = true
      }
      ipv6_gateway = "2001:db8::1"
    }
  }
  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
}
