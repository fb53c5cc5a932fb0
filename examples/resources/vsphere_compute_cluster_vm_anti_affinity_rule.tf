# This example also runs on plain vcsim.
resource "vsphere_compute_cluster_vm_anti_affinity_rule" "spread_frontends" {
  name                = "spread-frontends"
  compute_cluster_id  = data.vsphere_compute_cluster.cluster.id
  virtual_machine_ids = [for name in ["shop-web1", "shop-web2"] : vsphere_virtual_machine.shop[name].id]
}
