data "vsphere_storage_policy" "supervisor" {
  name = "vSAN Default Storage Policy"
}

resource "vsphere_supervisor" "nsx" {
  cluster         = vsphere_compute_cluster.production.id
  sizing_hint     = "SMALL"
  storage_policy  = data.vsphere_storage_policy.supervisor.id
  content_library = vsphere_content_library.images.id
  edge_cluster    = "11111111-2222-3333-4444-555555555555"
  dvs_uuid        = data.vsphere_distributed_virtual_switch.campus.id
  main_dns        = ["192.0.2.53"]
  worker_dns      = ["192.0.2.54"]
  search_domains  = ["example.test"]
  main_ntp        = ["ntp1.example.test"]
  worker_ntp      = ["ntp2.example.test"]

  management_network {
    network          = data.vsphere_network.net[0].id
    starting_address = "192.0.2.100"
    address_count    = 5
    subnet_mask      = "255.255.255.0"
    gateway          = "192.0.2.1"
  }

  pod_cidr {
    address = "10.244.0.0"
    prefix  = 20
  }

  service_cidr {
    address = "10.96.0.0"
    prefix  = 23
  }

  ingress_cidr {
    address = "198.51.100.0"
    prefix  = 25
  }

  egress_cidr {
    address = "198.51.100.128"
    prefix  = 25
  }

  namespace {
    name       = "billing"
    vm_classes = [vsphere_virtual_machine_class.medium.id]
  }
}
