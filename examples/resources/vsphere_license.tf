# This example also runs on plain vcsim.
resource "vsphere_license" "hosts" {
  license_key = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"
  labels      = { site = "dublin" }
}
