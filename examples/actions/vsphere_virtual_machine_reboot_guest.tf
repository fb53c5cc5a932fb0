action "vsphere_virtual_machine_reboot_guest" "web" {
  config {
    virtual_machine_uuid = vsphere_virtual_machine.web.id
    timeout              = 10
  }
}
