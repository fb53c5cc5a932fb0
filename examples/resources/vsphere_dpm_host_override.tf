resource "vsphere_dpm_host_override" "spare" {
  compute_cluster_id   = data.vsphere_compute_cluster.cluster.id
  host_system_id       = data.vsphere_host.rack_a[1].id
  dpm_enabled          = true
  dpm_automation_level = "automated"
}
