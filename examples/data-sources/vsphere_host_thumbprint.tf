variable "esx_address" {
  type = string
}

variable "esx_port" {
  type    = string
  default = "443"
}

data "vsphere_host_thumbprint" "esx" {
  address  = var.esx_address
  port     = var.esx_port
  insecure = true
}
