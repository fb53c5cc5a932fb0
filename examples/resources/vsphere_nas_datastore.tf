data "vsphere_host" "nfs_clients" {
  count         = 3
  name          = "DC0_C0_H${count.index}"
  datacenter_id = data.vsphere_datacenter.dc.id
}

resource "vsphere_nas_datastore" "filer" {
  count                = 2
  name                 = "filer-${count.index}"
  host_system_ids      = data.vsphere_host.nfs_clients[*].id
  remote_hosts         = ["filer.example.com"]
  remote_path          = "/export/vms${count.index}"
  datastore_cluster_id = vsphere_datastore_cluster.filers.id
}
