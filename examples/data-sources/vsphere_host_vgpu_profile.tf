data "vsphere_host_vgpu_profile" "t4" {
  host_id    = data.vsphere_host.edge.id
  name_regex = "^grid_t4"
}
