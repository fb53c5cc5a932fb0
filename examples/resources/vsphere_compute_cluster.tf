resource "vsphere_compute_cluster" "production" {
  name          = "production"
  datacenter_id = data.vsphere_datacenter.dc.id

  drs_enabled          = true
  drs_automation_level = "fullyAutomated"
  ha_enabled           = true

  host_image {
    esx_version = data.vsphere_host_base_images.available.version[0]
  }
}
