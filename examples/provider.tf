# The server and the login come from VSPHERE_SERVER, VSPHERE_USER and VSPHERE_PASSWORD.
provider "vsphere" {
  allow_restart = false
  default_tags  = { environment = "prod" }
}
