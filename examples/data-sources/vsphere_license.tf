# This example also runs on plain vcsim.
data "vsphere_license" "hosts" {
  license_key = vsphere_license.hosts.license_key
}
