resource "vsphere_alarm" "host_lost" {
  name        = "Host is unreachable"
  description = "A host of the cluster stopped answering"
  entity_type = "ClusterComputeResource"
  entity_id   = data.vsphere_compute_cluster.cluster.id

  state_expression {
    object_type = "HostSystem"
    state_path  = "runtime.connectionState"
    operator    = "isEqual"
    red         = "notResponding"
  }

  email_action {
    start_state = "yellow"
    final_state = "red"
    to          = "oncall@example.com"
    subject     = "Host is unreachable"
  }
}
