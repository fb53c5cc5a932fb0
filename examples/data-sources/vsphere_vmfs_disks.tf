# This example also runs on plain vcsim.
data "vsphere_host" "with_spare_disk" {
  name          = "DC0_C0_H0"
  datacenter_id = data.vsphere_datacenter.dc.id
}

data "vsphere_vmfs_disks" "local" {
  host_system_id = data.vsphere_host.with_spare_disk.id
  filter         = "^mpx\\."
}
