resource "vsphere_host" "esx4" {
  hostname   = "esx4.example.test"
  username   = "root"
  password   = "change-me"
  thumbprint = "01:02:03:04:05:06:07:08:09:0A:0B:0C:0D:0E:0F:10:11:12:13:14"
  cluster    = data.vsphere_compute_cluster.cluster.id

  services {
    ntpd {
      enabled     = true
      policy      = "on"
      ntp_servers = ["ntp.example.test"]
    }
  }
}
