# This example also runs on plain vcsim.
data "vsphere_host_pci_device" "gpu" {
  host_id    = data.vsphere_host.edge.id
  vendor_id  = "10de"
  name_regex = "(?i)tesla"
}
