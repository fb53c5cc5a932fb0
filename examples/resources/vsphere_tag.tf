# This example also runs on plain vcsim.
resource "vsphere_tag" "flash" {
  name        = "flash"
  description = "All-flash arrays"
  category_id = vsphere_tag_category.storage_tier.id
}
