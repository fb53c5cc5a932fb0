provider "vsphere" {
  forbid_effects = ["delete_disk"]
}

resource "vsphere_virtual_machine" "cloned" {
  name                = "cloned"
  resource_pool_id    = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id        = data.vsphere_datastore.ds.id
  host_system_id      = "host-42"
  hardware_version    = 17
  on_customize_change = "refuse"
  forbid_effects      = ["migrate"]

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
  watchdog {
    run_on_boot = true
  }
  precision_clock {
    protocol = "ptp"
  }
}

# Each resource waits for the one before it, so that the server numbers them alike in every run.
resource "vsphere_virtual_disk" "data" {
  datacenter = data.vsphere_datacenter.dc.name
  datastore  = data.vsphere_datastore.ds.name
  vmdk_path  = "data.vmdk"
  size       = 1
  type       = "thin"
  depends_on = [vsphere_virtual_machine.cloned]
}

resource "vsphere_virtual_disk_attachment" "data" {
  virtual_machine_uuid = vsphere_virtual_machine.cloned.id
  datastore_id         = vsphere_virtual_disk.data.datastore_id
  path                 = vsphere_virtual_disk.data.vmdk_path
}
