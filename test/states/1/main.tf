provider "vsphere" {
  allow_restart    = true
  on_guest_timeout = "warn"
}

resource "vsphere_folder" "apps" {
  path          = "apps"
  type          = "vm"
  datacenter_id = data.vsphere_datacenter.dc.id
}

resource "vsphere_virtual_machine" "cloned" {
  name                = "cloned"
  folder              = vsphere_folder.apps.path
  resource_pool_id    = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id        = data.vsphere_datastore.ds.id
  host_system_id      = "host-42"
  annotation          = "notes"
  extra_config        = { "guestinfo.role" = "web" }
  on_source_change    = "keep"
  on_customize_change = "recustomize"
  allow_restart       = false

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
  disk {
    label          = "os"
    size           = 2
    eagerly_scrub  = true
    enforce_format = true
  }
  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
    customize {
      linux_options {
        host_name = "cloned"
        domain    = "example.test"
      }
      network_interface {
        ipv4_address = "192.0.2.10"
        ipv4_netmask = 24
      }
      ipv4_gateway = "192.0.2.1"
    }
  }
}

resource "vsphere_virtual_machine" "deployed" {
  name             = "deployed"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  host_system_id   = vsphere_virtual_machine.cloned.host_system_id

  ovf_deploy {
    local_ovf_path  = "appliance.ova"
    ovf_network_map = { "Network 1" = data.vsphere_network.net[1].id }
  }
  vapp {
    properties              = { hostname = "deployed", secret = "example", internal = "set" }
    allow_hidden_properties = true
  }
}
