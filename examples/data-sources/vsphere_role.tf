# This example also runs on plain vcsim.
data "vsphere_role" "read_only" {
  label = "Read-only"
}
