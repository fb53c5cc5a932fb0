# This example also runs on plain vcsim.
resource "vsphere_tag_category" "storage_tier" {
  name             = "storage-tier"
  cardinality      = "SINGLE"
  associable_types = ["Datastore"]
}
