data "vsphere_host" "branch" {
  name          = "DC0_C0_H1"
  datacenter_id = data.vsphere_datacenter.dc.id
}

resource "vsphere_host_virtual_switch" "backup" {
  name             = "vSwitchBackup"
  host_system_id   = data.vsphere_host.branch.id
  network_adapters = ["vmnic1"]
  active_nics      = ["vmnic1"]
  mtu              = 9000
}
