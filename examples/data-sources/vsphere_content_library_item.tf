data "vsphere_content_library_item" "appliance" {
  name       = vsphere_content_library_item.appliance.name
  library_id = data.vsphere_content_library.images.id
}

output "appliance_guest_id" {
  value = data.vsphere_content_library_item.appliance.guest_id
}
