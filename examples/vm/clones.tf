# Two kinds of clone of a running VM, and a workstation that installs itself from a library's ISO.

data "vsphere_virtual_machine" "parent" {
  name          = "parent"
  datacenter_id = data.vsphere_datacenter.dc.id
}

data "vsphere_content_library" "images" {
  name = "images"
}

data "vsphere_content_library_item" "installer" {
  name       = "red"
  type       = "iso"
  library_id = data.vsphere_content_library.images.id
}

# As the parent was at a snapshot, with IPv6 alone.
resource "vsphere_virtual_machine" "baseline" {
  name             = "baseline"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }

  clone {
    template_uuid = data.vsphere_virtual_machine.parent.id
    snapshot_name = "early"

    customize {
      ipv6_gateway = "2001:db8::1"

      linux_options {
        host_name = "baseline"
        domain    = "example.test"
      }

      network_interface {
        ipv6_only    = true
        ipv6_address = "2001:db8::10"
        ipv6_netmask = 64
      }
    }
  }
}

# As the parent is now, memory included. Its adapter stays off the network, where the parent has the same address.
resource "vsphere_virtual_machine" "replica" {
  name             = "replica"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  network_interface {
    network_id = data.vsphere_network.net[0].id
    connected  = false
  }

  clone {
    template_uuid = data.vsphere_virtual_machine.parent.id
    instant_clone = true
  }
}

resource "vsphere_virtual_machine" "workstation" {
  name             = "workstation"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  boot_order       = ["disk", "cdrom"]

  vgpu_profiles                    = ["grid_t4-4q"]
  memory_reservation_locked_to_max = true

  disk {
    label = "boot"
    size  = 40
  }

  cdrom {
    content_library_item_id = data.vsphere_content_library_item.installer.id
  }
}
