data "vsphere_configuration_profile" "production" {
  cluster_id = vsphere_configuration_profile.production.cluster_id
}
