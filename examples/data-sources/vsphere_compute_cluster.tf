# This example also runs on plain vcsim.
data "vsphere_compute_cluster" "main" {
  name          = "DC0_C0"
  datacenter_id = data.vsphere_datacenter.dc.id
}
