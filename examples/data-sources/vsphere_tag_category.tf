# This example also runs on plain vcsim.
data "vsphere_tag_category" "storage_tier" {
  name = vsphere_tag_category.storage_tier.name
}
