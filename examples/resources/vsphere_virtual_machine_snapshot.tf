resource "vsphere_virtual_machine_snapshot" "before_upgrade" {
  virtual_machine_uuid = vsphere_virtual_machine.orders_db.id
  snapshot_name        = "before-upgrade"
  description          = "Taken ahead of the change window"
  memory               = false
  quiesce              = true
}
