# This example also runs on plain vcsim.
data "vsphere_network" "lan" {
  name          = "VM Network"
  datacenter_id = data.vsphere_datacenter.dc.id
}
