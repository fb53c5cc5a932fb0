resource "vsphere_distributed_virtual_switch" "core" {
  name                        = "core"
  datacenter_id               = data.vsphere_datacenter.dc.id
  max_mtu                     = 9000
  uplinks                     = ["uplink1", "uplink2"]
  active_uplinks              = ["uplink1"]
  standby_uplinks             = ["uplink2"]
  ignore_other_pvlan_mappings = true

  host {
    host_system_id = data.vsphere_host.edge.id
    devices        = ["vmnic1"]
  }
}
