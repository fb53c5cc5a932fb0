# This example also runs on plain vcsim.
resource "vsphere_vm_storage_policy" "flash_only" {
  name        = "flash-only"
  description = "For databases"

  tag_rules {
    tag_category = vsphere_tag_category.storage_tier.name
    tags         = [vsphere_tag.flash.name]
  }
}
