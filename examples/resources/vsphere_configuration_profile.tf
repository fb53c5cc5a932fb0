resource "vsphere_configuration_profile" "production" {
  cluster_id        = vsphere_compute_cluster.production.id
  reference_host_id = data.vsphere_host.rack_a[0].id
}
