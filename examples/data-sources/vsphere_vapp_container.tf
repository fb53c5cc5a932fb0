# This example also runs on plain vcsim.
data "vsphere_vapp_container" "shop" {
  name          = vsphere_vapp_container.shop.name
  datacenter_id = data.vsphere_datacenter.dc.id
}
