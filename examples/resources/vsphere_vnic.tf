resource "vsphere_vnic" "vmotion" {
  host                    = data.vsphere_host.edge.id
  distributed_switch_port = vsphere_distributed_virtual_switch.core.id
  distributed_port_group  = vsphere_distributed_port_group.vmotion.key
  services                = ["vmotion"]
  mtu                     = 9000

  ipv4 {
    ip      = "192.0.2.31"
    netmask = "255.255.255.0"
  }
}
