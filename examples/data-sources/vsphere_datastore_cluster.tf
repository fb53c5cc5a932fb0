# This example also runs on plain vcsim.
data "vsphere_datastore_cluster" "general" {
  name          = "DC0_POD0"
  datacenter_id = data.vsphere_datacenter.dc.id
}
