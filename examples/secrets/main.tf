# No value of these two variables reaches a plan or the state. After changing one, raise secrets_version.
# The template is taken to be a Windows one.
variable "admin_password" {
  type      = string
  ephemeral = true
}

variable "tokens" {
  type      = map(string)
  ephemeral = true
}

variable "secrets_version" {
  type    = number
  default = 1
}

resource "vsphere_virtual_machine" "app" {
  name             = "app"
  guest_id         = "windows2019srv_64Guest"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  extra_config            = { "guestinfo.role" = "app" }
  extra_config_wo         = { for name, token in var.tokens : "guestinfo.${name}" => token }
  extra_config_wo_version = var.secrets_version

  network_interface {
    network_id = data.vsphere_network.net[0].id
  }

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id

    customize {
      windows_options {
        computer_name             = "app"
        admin_password_wo         = var.admin_password
        admin_password_wo_version = var.secrets_version
      }
    }
  }
}
