resource "vsphere_distributed_port_group" "vmotion" {
  name                            = "vmotion"
  distributed_virtual_switch_uuid = vsphere_distributed_virtual_switch.core.id
  vlan_id                         = 110
}
