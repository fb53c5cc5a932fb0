resource "vsphere_vmfs_datastore" "scratch" {
  name           = "scratch"
  host_system_id = data.vsphere_vmfs_disks.local.host_system_id
  disks          = [data.vsphere_vmfs_disks.local.disks[0]]
  tags           = [vsphere_tag.flash.id]
}
