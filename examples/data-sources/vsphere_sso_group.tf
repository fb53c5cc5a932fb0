data "vsphere_sso_group" "auditors" {
  name = "auditors"
}
