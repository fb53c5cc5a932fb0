# This example also runs on plain vcsim.
data "vsphere_storage_policy" "vsan_default" {
  name = "vSAN Default Storage Policy"
}
