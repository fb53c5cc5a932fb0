data "vsphere_sso_user" "jo" {
  name   = "jo"
  domain = "example.com"
}
