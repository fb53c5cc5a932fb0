# This example also runs on plain vcsim.
data "vsphere_datastore_stats" "all" {
  datacenter_id = data.vsphere_datacenter.dc.id
}
