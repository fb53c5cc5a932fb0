resource "vsphere_host_port_group" "backup" {
  name                   = "backup"
  host_system_id         = vsphere_host_virtual_switch.backup.host_system_id
  virtual_switch_name    = vsphere_host_virtual_switch.backup.name
  vlan_id                = 30
  allow_forged_transmits = false
}
