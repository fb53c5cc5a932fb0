# This example also runs on plain vcsim.
resource "vsphere_entity_permissions" "cluster" {
  entity_type = "ClusterComputeResource"
  entity_id   = data.vsphere_compute_cluster.cluster.id

  permissions {
    user_or_group = "CORP\\operators"
    is_group      = true
    role_id       = vsphere_role.operator.id
    propagate     = true
  }

  permissions {
    user_or_group = "CORP\\auditors"
    is_group      = true
    role_id       = data.vsphere_role.read_only.id
    propagate     = true
  }
}
