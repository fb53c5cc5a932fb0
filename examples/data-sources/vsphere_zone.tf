data "vsphere_zone" "hall_a" {
  name = vsphere_zone.hall_a.name
}
