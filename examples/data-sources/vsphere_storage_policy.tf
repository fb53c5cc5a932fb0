data "vsphere_storage_policy" "vsan_default" {
  name = "vSAN Default Storage Policy"
}
