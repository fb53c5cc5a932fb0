provider "vsphere" {
  allow_restart    = true
  on_guest_timeout = "warn"
  default_tags     = { environment = "prod" }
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

# From here on each resource waits for the one before it, so that the server numbers them alike in every run.
resource "vsphere_custom_attribute" "owner" {
  name       = "owner"
  depends_on = [vsphere_virtual_machine.deployed]
}

resource "vsphere_virtual_machine" "golden" {
  name              = "golden"
  resource_pool_id  = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id      = data.vsphere_datastore.ds.id
  host_system_id    = "host-42"
  template          = true
  custom_attributes = { (vsphere_custom_attribute.owner.name) = "ana" }

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
}

resource "vsphere_virtual_machine" "featured" {
  name                             = "featured"
  resource_pool_id                 = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id                     = data.vsphere_datastore.ds.id
  datastore_path                   = "tenants/featured"
  host_system_id                   = vsphere_virtual_machine.golden.host_system_id
  hardware_version                 = 19
  power_state                      = "off"
  deletion_protection              = true
  boot_order                       = ["disk", "network"]
  usb_controllers                  = ["usb3"]
  vgpu_profiles                    = ["grid_t4-4q"]
  memory_reservation_locked_to_max = true
  extra_config_wo                  = { "guestinfo.token" = "example" }
  extra_config_wo_version          = 1

  cloud_init {
    metadata  = { "instance-id" = "featured-1" }
    user_data = "#cloud-config\n"
  }
  serial_port {
    service_uri = "telnet://:7001"
  }
  network_interface {
    network_id      = data.vsphere_network.net[0].id
    connected       = false
    start_connected = false
  }
  scsi_controller {
    bus_number = 1
    type       = "lsilogic-sas"
    sharing    = "physicalSharing"
  }
  disk {
    label = "boot"
    size  = 1
    slot  = "0:20"
  }
  disk {
    label    = "quorum"
    slot     = "1:0"
    rdm_lun  = "naa.1"
    rdm_mode = "physical"
  }
}

resource "vsphere_virtual_machine" "forked" {
  name             = "forked"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  host_system_id   = vsphere_virtual_machine.featured.host_system_id

  clone {
    template_uuid = vsphere_virtual_machine.cloned.id
    instant_clone = true
  }
}

resource "vsphere_virtual_disk" "data" {
  datacenter           = data.vsphere_datacenter.dc.name
  datastore_cluster_id = data.vsphere_datastore_cluster.pod.id
  vmdk_path            = "data.vmdk"
  size                 = 1
  type                 = "thin"
  depends_on           = [vsphere_virtual_machine.forked]
}

resource "vsphere_virtual_disk_attachment" "data" {
  virtual_machine_uuid = vsphere_virtual_machine.featured.id
  datastore_id         = vsphere_virtual_disk.data.datastore_id
  path                 = vsphere_virtual_disk.data.vmdk_path
}

resource "vsphere_tag_attachment" "host" {
  tag_id      = vsphere_folder.apps.default_tag_ids["environment/prod"]
  entity_type = "HostSystem"
  entity_id   = "host-42"
  depends_on  = [vsphere_virtual_disk_attachment.data]
}

resource "vsphere_license" "hosts" {
  license_key_wo         = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"
  license_key_wo_version = 1
}

resource "vsphere_sso_user" "backup" {
  name                = "backup"
  password_wo         = "example"
  password_wo_version = 1
}

resource "vsphere_sso_group" "operators" {
  name = "operators"

  member_user {
    name   = vsphere_sso_user.backup.name
    domain = "vsphere.local"
  }
}

data "vsphere_datastore_cluster" "pod" {
  name          = "DC0_POD0"
  datacenter_id = data.vsphere_datacenter.dc.id
}
