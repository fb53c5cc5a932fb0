# This example also runs on plain vcsim.
data "vsphere_zone" "hall_a" {
  name = vsphere_zone.hall_a.name
}
