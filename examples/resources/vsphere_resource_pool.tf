# This example also runs on plain vcsim.
resource "vsphere_resource_pool" "batch" {
  name                    = "batch"
  parent_resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  cpu_share_level         = "low"
  memory_limit            = 65536
  custom_attributes       = { (vsphere_custom_attribute.cost_center.name) = "4711" }
}
