action "vsphere_virtual_machine_take_snapshot" "before_release" {
  config {
    virtual_machine_uuid = vsphere_virtual_machine.web.id
    virtual_machine_moid = vsphere_virtual_machine.web.moid
    snapshot_name        = "before-release"
  }
}

# Takes the snapshot whenever the release changes.
resource "terraform_data" "release" {
  input = "1.4.0"

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.vsphere_virtual_machine_take_snapshot.before_release]
    }
  }
}
