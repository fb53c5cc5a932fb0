# This example also runs on plain vcsim.
resource "vsphere_virtual_disk" "archive" {
  datacenter         = data.vsphere_datacenter.dc.name
  datastore          = data.vsphere_datastore.ds.name
  vmdk_path          = "volumes/archive.vmdk"
  size               = 10
  type               = "thin"
  create_directories = true
}
