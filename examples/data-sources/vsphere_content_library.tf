data "vsphere_content_library" "images" {
  name = vsphere_content_library.images.name
}
