# This example also runs on plain vcsim.
data "vsphere_virtual_machine" "base" {
  name          = "template"
  datacenter_id = data.vsphere_datacenter.dc.id
}

output "base_disk_gib" {
  value = data.vsphere_virtual_machine.base.disks[0].size
}
