# This example also runs on plain vcsim.
resource "vsphere_file" "kickstart" {
  datacenter         = data.vsphere_datacenter.dc.name
  datastore          = data.vsphere_datastore.ds.name
  source_file        = "${path.module}/ks.cfg"
  destination_file   = "kickstart/ks.cfg"
  create_directories = true
}
