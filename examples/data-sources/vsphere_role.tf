data "vsphere_role" "read_only" {
  label = "Read-only"
}
