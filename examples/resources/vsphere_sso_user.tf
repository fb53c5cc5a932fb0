variable "backup_password" {
  type      = string
  sensitive = true
}

resource "vsphere_sso_user" "backup" {
  name        = "backup"
  password    = var.backup_password
  description = "Used by the nightly backup"
}
