# This example also runs on plain vcsim.
data "vsphere_ovf_vm_template" "appliance" {
  local_ovf_path    = "${path.module}/appliance.ova"
  deployment_option = "large"
}

output "appliance_networks" {
  value = data.vsphere_ovf_vm_template.appliance.networks
}
