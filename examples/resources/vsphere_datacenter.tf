# This example also runs on plain vcsim.
resource "vsphere_datacenter" "dublin" {
  name   = "dublin"
  folder = vsphere_folder.emea.path
}
