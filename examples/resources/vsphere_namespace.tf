resource "vsphere_namespace" "payments" {
  name             = "payments"
  supervisor       = vsphere_supervisor_v2.platform.id
  storage_policies = [data.vsphere_storage_policy.kubernetes.id]

  vm_service {
    vm_classes = [vsphere_virtual_machine_class.medium.id]
  }
}
