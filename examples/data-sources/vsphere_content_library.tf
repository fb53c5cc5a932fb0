# This example also runs on plain vcsim.
data "vsphere_content_library" "images" {
  name = vsphere_content_library.images.name
}
