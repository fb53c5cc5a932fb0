# This example also runs on plain vcsim.
resource "vsphere_vapp_container" "shop" {
  name                    = "shop"
  parent_resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  parent_folder_id        = vsphere_folder.billing.id
}
