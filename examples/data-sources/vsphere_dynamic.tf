# This example also runs on plain vcsim.
resource "vsphere_tag_category" "purpose" {
  name             = "purpose"
  cardinality      = "SINGLE"
  associable_types = ["Folder"]
}

resource "vsphere_tag" "staging" {
  name        = "staging"
  category_id = vsphere_tag_category.purpose.id
}

resource "vsphere_folder" "staging" {
  path          = "Staging"
  type          = "vm"
  datacenter_id = data.vsphere_datacenter.dc.id
  tags          = [vsphere_tag.staging.id]
}

data "vsphere_dynamic" "staging" {
  filter     = vsphere_folder.staging.tags
  type       = "Folder"
  name_regex = "(?i)^staging"
}
