# This example also runs on plain vcsim.
data "vsphere_custom_attribute" "cost_center" {
  name = vsphere_custom_attribute.cost_center.name
}
