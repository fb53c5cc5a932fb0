resource "vsphere_virtual_machine" "reports" {
  name             = "reports"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
}

# The disk and its data outlive every replacement of the VM.
resource "vsphere_virtual_disk" "reports" {
  datacenter         = data.vsphere_datacenter.dc.name
  datastore          = data.vsphere_datastore.ds.name
  vmdk_path          = "volumes/reports.vmdk"
  size               = 10
  type               = "thin"
  create_directories = true
}

resource "vsphere_virtual_disk_attachment" "reports" {
  virtual_machine_uuid = vsphere_virtual_machine.reports.id
  datastore_id         = vsphere_virtual_disk.reports.datastore_id
  path                 = vsphere_virtual_disk.reports.vmdk_path
  disk_mode            = "independent_persistent"
}
