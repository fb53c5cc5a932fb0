# This example also runs on plain vcsim.
data "vsphere_host" "edge" {
  name          = "DC0_C0_H0"
  datacenter_id = data.vsphere_datacenter.dc.id
}
