# Two cluster nodes. Each boots from its own disk, and both reach one LUN over a physically shared bus.
variable "quorum_lun" {
  default = "naa.60003ff44dc75adc"
}

resource "vsphere_virtual_machine" "node_a" {
  name             = "node-a"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  scsi_controller {
    bus_number = 1
    type       = "lsilogic-sas"
    sharing    = "physicalSharing"
  }

  disk {
    label = "boot"
    size  = 40
  }

  disk {
    label   = "quorum"
    slot    = "1:0"
    rdm_lun = var.quorum_lun
  }
}

resource "vsphere_virtual_machine" "node_b" {
  name             = "node-b"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id

  scsi_controller {
    bus_number = 1
    type       = "lsilogic-sas"
    sharing    = "physicalSharing"
  }

  disk {
    label = "boot"
    size  = 40
  }

  disk {
    label        = "quorum"
    slot         = "1:0"
    rdm_lun      = var.quorum_lun
    attach       = true
    datastore_id = vsphere_virtual_machine.node_a.disk[1].datastore_id
    path         = vsphere_virtual_machine.node_a.disk[1].path
  }
}
