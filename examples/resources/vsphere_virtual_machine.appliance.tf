# An appliance, sized by its own deployment option.
resource "vsphere_virtual_machine" "manager" {
  name             = "manager"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  ovf_deploy {
    local_ovf_path    = "${path.module}/appliance.ova"
    deployment_option = "large"
    ovf_network_map   = { "Network 1" = data.vsphere_network.lan.id }
  }
  vapp {
    properties = { hostname = "manager" }
  }
}
