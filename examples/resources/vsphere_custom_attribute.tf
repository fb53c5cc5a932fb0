# This example also runs on plain vcsim.
resource "vsphere_custom_attribute" "cost_center" {
  name                = "cost-center"
  managed_object_type = "ResourcePool"
}
