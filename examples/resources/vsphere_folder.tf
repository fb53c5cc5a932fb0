# This example also runs on plain vcsim.
resource "vsphere_folder" "billing" {
  path          = "billing"
  type          = "vm"
  datacenter_id = data.vsphere_datacenter.dc.id
}

resource "vsphere_folder" "emea" {
  path = "emea"
  type = "datacenter"
}
