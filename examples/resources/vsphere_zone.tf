# This example also runs on plain vcsim.
resource "vsphere_zone" "hall_a" {
  name        = "hall-a"
  description = "First data hall"
  cluster_ids = [data.vsphere_compute_cluster.cluster.id]
}
