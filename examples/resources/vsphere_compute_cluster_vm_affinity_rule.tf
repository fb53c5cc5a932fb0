# This example also runs on plain vcsim.
resource "vsphere_compute_cluster_vm_affinity_rule" "near_database" {
  name                = "near-database"
  compute_cluster_id  = data.vsphere_compute_cluster.cluster.id
  virtual_machine_ids = [for name in ["shop-db", "shop-web1"] : vsphere_virtual_machine.shop[name].id]
}
