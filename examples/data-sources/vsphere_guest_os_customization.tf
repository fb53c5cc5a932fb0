data "vsphere_guest_os_customization" "linux_static" {
  name = vsphere_guest_os_customization.linux_static.name
}
