# terraform apply -invoke=action.vsphere_virtual_machine_power.stop
action "vsphere_virtual_machine_power" "stop" {
  config {
    virtual_machine_uuid = vsphere_virtual_machine.web.id
    virtual_machine_moid = vsphere_virtual_machine.web.moid
    operation            = "shutdown"
  }
}
