data "vsphere_distributed_virtual_switch" "campus" {
  name          = "DVS0"
  datacenter_id = data.vsphere_datacenter.dc.id
}
