# This example also runs on plain vcsim.
data "vsphere_host_base_images" "available" {}
