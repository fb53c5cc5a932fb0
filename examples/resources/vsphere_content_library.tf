# This example also runs on plain vcsim.
resource "vsphere_content_library" "images" {
  name            = "images"
  description     = "Approved images"
  storage_backing = [data.vsphere_datastore.ds.id]

  publication {
    published = true
  }
}

resource "vsphere_content_library" "branch" {
  name            = "branch-images"
  storage_backing = [data.vsphere_datastore.ds.id]

  subscription {
    subscription_url = vsphere_content_library.images.publication[0].publish_url
    automatic_sync   = true
  }
}
