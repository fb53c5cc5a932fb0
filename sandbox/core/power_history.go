package core

var powerOperations = map[string]string{
	"PowerOnVM_Task": "powerOn", "PowerOffVM_Task": "powerOff", "ShutdownGuest": "shutdown",
	"ResetVM_Task": "reset", "RebootGuest": "reboot", "SuspendVM_Task": "suspend",
}

func (c *Call) recordPower() {
	if operation := powerOperations[c.Method]; operation != "" {
		c.PowerHistory[c.This] = append(c.PowerHistory[c.This], operation)
	}
}
