# On the member of a datastore cluster that has the most free space.
resource "vsphere_virtual_disk" "journal" {
  datacenter           = data.vsphere_datacenter.dc.name
  datastore_cluster_id = vsphere_datastore_cluster.filers.id
  vmdk_path            = "journal.vmdk"
  size                 = 10
  type                 = "thin"
  depends_on           = [vsphere_nas_datastore.filer]
}
