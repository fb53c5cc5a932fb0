# This example also runs on plain vcsim.
resource "vsphere_virtual_machine_class" "medium" {
  name               = "reserved-medium"
  cpus               = 4
  memory             = 8192
  memory_reservation = 100
}
