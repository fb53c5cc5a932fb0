resource "vsphere_datastore_cluster" "filers" {
  name                             = "filers"
  datacenter_id                    = data.vsphere_datacenter.dc.id
  sdrs_enabled                     = true
  sdrs_automation_level            = "automated"
  sdrs_space_utilization_threshold = 85
}
