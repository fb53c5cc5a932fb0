resource "vsphere_sso_group" "operators" {
  name = "operators"

  member_user {
    name   = "jo"
    domain = "example.com"
  }
}
