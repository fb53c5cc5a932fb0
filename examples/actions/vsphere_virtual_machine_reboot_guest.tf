action "vsphere_virtual_machine_reboot_guest" "web" {
  config {
    virtual_machine_uuid = vsphere_virtual_machine.web.id
    virtual_machine_moid = vsphere_virtual_machine.web.moid
    timeout              = 10
  }
}
