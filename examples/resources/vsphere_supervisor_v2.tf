data "vsphere_storage_policy" "kubernetes" {
  name = "vSAN Default Storage Policy"
}

resource "vsphere_supervisor_v2" "platform" {
  name  = "platform"
  zones = [vsphere_zone.hall_a.id]

  control_plane {
    size           = "SMALL"
    storage_policy = data.vsphere_storage_policy.kubernetes.id
    network {
      backing {
        network = data.vsphere_network.net[0].id
      }
      ip_management {
        dhcp_enabled = true
      }
    }
  }

  workloads {
    network {
      vsphere {
        dvpg = data.vsphere_network.net[1].id
      }
      ip_management {
        dhcp_enabled = true
        ip_assignment {
          assignee = "SERVICE"
          range {
            address = "10.96.0.0"
            count   = 512
          }
        }
      }
    }
    edge {
      lb_address_range {
        address = "203.0.113.10"
        count   = 32
      }
      foundation {
        deployment_target {
          availability = "ACTIVE_PASSIVE"
        }
      }
    }
    kube_api_server_options {}
    storage {
      ephemeral_storage_policy = data.vsphere_storage_policy.kubernetes.id
      image_storage_policy     = data.vsphere_storage_policy.kubernetes.id
    }
  }

  timeouts {
    create = "90m"
  }
}
