# This example also runs on plain vcsim.
data "vsphere_resource_pool" "cluster_root" {
  name          = "DC0_C0/Resources"
  datacenter_id = data.vsphere_datacenter.dc.id
}
