data "vsphere_datacenter" "main" {
  name = "DC0"
}
