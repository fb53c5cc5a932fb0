# This example also runs on plain vcsim.
data "vsphere_tag" "flash" {
  name        = vsphere_tag.flash.name
  category_id = data.vsphere_tag_category.storage_tier.id
}
