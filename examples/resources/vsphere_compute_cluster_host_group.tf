# This example also runs on plain vcsim.
data "vsphere_host" "rack_a" {
  count         = 2
  name          = "DC0_C0_H${count.index}"
  datacenter_id = data.vsphere_datacenter.dc.id
}

resource "vsphere_compute_cluster_host_group" "rack_a" {
  name               = "rack-a"
  compute_cluster_id = data.vsphere_compute_cluster.cluster.id
  host_system_ids    = data.vsphere_host.rack_a[*].id
}
