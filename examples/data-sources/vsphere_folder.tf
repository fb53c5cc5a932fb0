# This example also runs on plain vcsim.
data "vsphere_folder" "all_vms" {
  path = "/DC0/vm"
}
