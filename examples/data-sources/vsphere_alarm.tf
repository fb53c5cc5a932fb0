data "vsphere_alarm" "host_lost" {
  name        = vsphere_alarm.host_lost.name
  entity_type = "ClusterComputeResource"
  entity_id   = data.vsphere_compute_cluster.cluster.id
}
