# This example also runs on plain vcsim.
data "vsphere_datastore" "local" {
  name          = "LocalDS_1"
  datacenter_id = data.vsphere_datacenter.dc.id
}
