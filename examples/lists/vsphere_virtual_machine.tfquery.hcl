list "vsphere_virtual_machine" "web" {
  provider = vsphere
  limit    = 1000

  config {
    folder  = "/DC0/vm/web"
    cluster = "DC0_C0"
    tags    = ["stage/production"]
  }
}
