terraform {
  required_providers {
    vsphere = { source = "vmware/vsphere" }
  }
}

variable "lab" {
  type = object({ folder = string, datacenter = string, cluster = string, datastore = string, network = string, template = string })
}

variable "shape" {
  type = object({ data_disks = list(number), cards = number, extra_memory = number, allow_restart = bool })
}

data "vsphere_datacenter" "lab" {
  name = var.lab.datacenter
}

data "vsphere_compute_cluster" "lab" {
  name          = var.lab.cluster
  datacenter_id = data.vsphere_datacenter.lab.id
}

data "vsphere_datastore" "lab" {
  name          = var.lab.datastore
  datacenter_id = data.vsphere_datacenter.lab.id
}

data "vsphere_network" "lab" {
  name          = var.lab.network
  datacenter_id = data.vsphere_datacenter.lab.id
}

data "vsphere_virtual_machine" "template" {
  name          = var.lab.template
  datacenter_id = data.vsphere_datacenter.lab.id
}

resource "vsphere_folder" "lab" {
  path          = var.lab.folder
  type          = "vm"
  datacenter_id = data.vsphere_datacenter.lab.id
}

resource "vsphere_virtual_machine" "clone" {
  name             = "${var.lab.folder}-clone"
  folder           = vsphere_folder.lab.path
  resource_pool_id = data.vsphere_compute_cluster.lab.resource_pool_id
  datastore_id     = data.vsphere_datastore.lab.id

  # The lab's network need not hand out addresses.
  wait_for_guest_net_timeout = 0

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }

  disk {
    label = "disk0"
    size  = data.vsphere_virtual_machine.template.disks[0].size
  }

  dynamic "disk" {
    for_each = var.shape.data_disks
    content {
      label       = "data${disk.key}"
      unit_number = disk.key + 1
      size        = disk.value
    }
  }

  dynamic "network_interface" {
    for_each = range(var.shape.cards)
    content {
      network_id = data.vsphere_network.lab.id
    }
  }
}

resource "vsphere_virtual_machine" "blank" {
  name             = "${var.lab.folder}-blank"
  folder           = vsphere_folder.lab.path
  resource_pool_id = data.vsphere_compute_cluster.lab.resource_pool_id
  datastore_id     = data.vsphere_datastore.lab.id
  guest_id         = "otherLinux64Guest"
  memory           = 256 + var.shape.extra_memory
  allow_restart    = var.shape.allow_restart

  wait_for_guest_net_timeout = 0

  disk {
    label = "disk0"
    size  = 1
  }

  network_interface {
    network_id = data.vsphere_network.lab.id
  }
}
