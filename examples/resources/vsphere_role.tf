# This example also runs on plain vcsim.
resource "vsphere_role" "operator" {
  name = "vm-operator"
  role_privileges = [
    "VirtualMachine.Interact.PowerOn",
    "VirtualMachine.Interact.PowerOff",
    "VirtualMachine.Interact.ConsoleInteract",
  ]
}
