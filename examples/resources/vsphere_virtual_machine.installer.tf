# A blank VM with a vGPU, left off, that boots from a library's ISO until its disk holds a system.
resource "vsphere_content_library_item" "installer" {
  name       = "installer"
  type       = "iso"
  library_id = vsphere_content_library.images.id
  file_url   = "${path.module}/install.iso"
}

resource "vsphere_virtual_machine" "workstation" {
  name                             = "workstation"
  resource_pool_id                 = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id                     = data.vsphere_datastore.ds.id
  datastore_path                   = "desktops/workstation"
  guest_id                         = "ubuntu64Guest"
  power_state                      = "off"
  boot_order                       = ["disk", "cdrom"]
  vgpu_profiles                    = ["grid_t4-4q"]
  memory_reservation_locked_to_max = true

  disk {
    label = "system"
    size  = 40
  }
  cdrom {
    content_library_item_id = vsphere_content_library_item.installer.id
  }
}
