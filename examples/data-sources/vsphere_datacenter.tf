# This example also runs on plain vcsim.
data "vsphere_datacenter" "main" {
  name = "DC0"
}
