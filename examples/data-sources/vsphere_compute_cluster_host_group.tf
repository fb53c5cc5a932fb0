# This example also runs on plain vcsim.
data "vsphere_compute_cluster_host_group" "rack_a" {
  name               = vsphere_compute_cluster_host_group.rack_a.name
  compute_cluster_id = vsphere_compute_cluster_host_group.rack_a.compute_cluster_id
}
