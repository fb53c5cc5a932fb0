# This example also runs on plain vcsim.
data "vsphere_virtual_machines" "web" {
  folder     = "/DC0/vm"
  name_regex = "^web"
}

output "web_addresses" {
  value = { for vm in data.vsphere_virtual_machines.web.virtual_machines : vm.name => vm.ip_address }
}
