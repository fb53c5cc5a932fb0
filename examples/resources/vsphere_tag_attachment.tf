# This example also runs on plain vcsim.
resource "vsphere_tag_category" "tier" {
  name             = "tier"
  cardinality      = "SINGLE"
  associable_types = ["Datastore"]
}

resource "vsphere_tag" "gold" {
  name        = "gold"
  category_id = vsphere_tag_category.tier.id
}

resource "vsphere_tag_attachment" "gold" {
  tag_id      = vsphere_tag.gold.id
  entity_type = "Datastore"
  entity_id   = data.vsphere_datastore.ds.id
}
