resource "vsphere_distributed_virtual_switch_pvlan_mapping" "dmz" {
  distributed_virtual_switch_id = vsphere_distributed_virtual_switch.core.id
  primary_vlan_id               = 500
  secondary_vlan_id             = 500
  pvlan_type                    = "promiscuous"
}

resource "vsphere_distributed_virtual_switch_pvlan_mapping" "dmz_isolated" {
  distributed_virtual_switch_id = vsphere_distributed_virtual_switch.core.id
  primary_vlan_id               = vsphere_distributed_virtual_switch_pvlan_mapping.dmz.primary_vlan_id
  secondary_vlan_id             = 501
  pvlan_type                    = "isolated"
}
