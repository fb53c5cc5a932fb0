resource "vsphere_guest_os_customization" "linux_static" {
  name = "linux-static"
  type = "Linux"

  spec {
    linux_options {
      host_name = "app"
      domain    = "example.com"
    }
    network_interface {
      ipv4_address = "192.0.2.40"
      ipv4_netmask = 24
    }
    ipv4_gateway    = "192.0.2.1"
    dns_server_list = ["192.0.2.53"]
  }
}
