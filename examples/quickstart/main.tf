# Clones a template. Raise data_disks or networks and apply again: the running VM gains them in place.
# The server and the credentials come from VSPHERE_SERVER, VSPHERE_USER and VSPHERE_PASSWORD.
# The names below are those of `holdfast sandbox`.

terraform {
  required_providers {
    vsphere = {
      source  = "vmware/vsphere"
      version = "~> 2.0"
    }
  }
}

variable "data_disks" {
  description = "The size in GiB of each disk after the first."
  type        = list(number)
  default     = []
}

variable "networks" {
  description = "The network of each card."
  type        = list(string)
  default     = ["DC0_DVPG0"]
}

data "vsphere_datacenter" "main" {
  name = "DC0"
}

data "vsphere_compute_cluster" "main" {
  name          = "DC0_C0"
  datacenter_id = data.vsphere_datacenter.main.id
}

data "vsphere_datastore" "main" {
  name          = "LocalDS_0"
  datacenter_id = data.vsphere_datacenter.main.id
}

data "vsphere_network" "all" {
  for_each      = toset(var.networks)
  name          = each.key
  datacenter_id = data.vsphere_datacenter.main.id
}

data "vsphere_virtual_machine" "template" {
  name          = "template"
  datacenter_id = data.vsphere_datacenter.main.id
}

resource "vsphere_virtual_machine" "web" {
  name             = "web"
  resource_pool_id = data.vsphere_compute_cluster.main.resource_pool_id
  datastore_id     = data.vsphere_datastore.main.id
  num_cpus         = 2
  memory           = 2048

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }

  disk {
    label = "system"
    size  = 10
  }

  dynamic "disk" {
    for_each = var.data_disks
    content {
      label       = "data${disk.key}"
      size        = disk.value
      unit_number = disk.key + 1
    }
  }

  dynamic "network_interface" {
    for_each = var.networks
    content {
      network_id = data.vsphere_network.all[network_interface.value].id
    }
  }
}

output "address" {
  value = vsphere_virtual_machine.web.default_ip_address
}
