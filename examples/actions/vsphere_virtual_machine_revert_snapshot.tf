action "vsphere_virtual_machine_revert_snapshot" "undo_release" {
  config {
    virtual_machine_uuid = vsphere_virtual_machine.web.id
    virtual_machine_moid = vsphere_virtual_machine.web.moid
    snapshot_name        = "before-release"
  }
}
