data "vsphere_namespace" "payments" {
  name = vsphere_namespace.payments.name
}
