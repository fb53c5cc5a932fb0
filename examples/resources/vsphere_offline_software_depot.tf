resource "vsphere_offline_software_depot" "drivers" {
  location = "https://depot.example.com/drivers.zip"
}
