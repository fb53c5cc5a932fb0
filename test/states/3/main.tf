resource "vsphere_virtual_machine" "cloned" {
  name             = "cloned"
  resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
  datastore_id     = data.vsphere_datastore.ds.id
  host_system_id   = "host-42"
  extra_config     = { "disk.EnableUUID" = "TRUE" }

  clone {
    template_uuid = data.vsphere_virtual_machine.template.id
  }
  network_interface {
    network_id = data.vsphere_network.net[0].id
  }
}

# Each resource waits for the one before it, so that the server numbers them alike in every run.
resource "vsphere_compute_cluster_vm_group" "web" {
  name                = "web"
  compute_cluster_id  = data.vsphere_compute_cluster.cluster.id
  virtual_machine_ids = [vsphere_virtual_machine.cloned.id]
}

resource "vsphere_entity_permissions" "web" {
  entity_id   = vsphere_virtual_machine.cloned.moid
  entity_type = "VirtualMachine"
  depends_on  = [vsphere_compute_cluster_vm_group.web]

  permissions {
    user_or_group = "ops@ad.example.com"
    is_group      = true
    propagate     = false
    role_id       = "-2"
  }
}
