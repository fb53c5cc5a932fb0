package core

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"
)

// Refuse ends the current call or task with a fault.
func Refuse(fault types.BaseMethodFault, format string, args ...any) {
	panic(&types.LocalizedMethodFault{Fault: fault, LocalizedMessage: fmt.Sprintf(format, args...)})
}

func RefuseArgument(name string) {
	Refuse(&types.InvalidArgument{InvalidProperty: name}, "A specified parameter was not correct: %s", name)
}

func RefuseUnsupported() {
	Refuse(&types.NotSupported{}, "The operation is not supported on the object.")
}

// Attempt returns the fault with which the work was refused. A crash fails one call, not the server.
func Attempt(work func()) (fault *types.LocalizedMethodFault) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *types.LocalizedMethodFault:
			fault = problem
		default:
			fmt.Fprintf(os.Stderr, "sandbox: %v\n%s", problem, debug.Stack())
			reason := fmt.Sprintf("the sandbox crashed: %v", problem)
			fault = &types.LocalizedMethodFault{Fault: &types.SystemError{Reason: reason}, LocalizedMessage: reason}
		}
	}()
	work()
	return nil
}

func TypeName(object any) string {
	return reflect.Indirect(reflect.ValueOf(object)).Type().Name()
}

// WriteFault answers a SOAP request that never reaches vcsim.
func WriteFault(w http.ResponseWriter, fault *types.LocalizedMethodFault) {
	var message, detail bytes.Buffer
	Check(xml.EscapeText(&message, []byte(fault.LocalizedMessage)))
	kind := TypeName(fault.Fault)
	Check(xml.NewEncoder(&detail).EncodeElement(fault.Fault, xml.StartElement{
		Name: xml.Name{Space: "urn:vim25", Local: kind + "Fault"},
		Attr: []xml.Attr{{Name: xml.Name{Local: "xsi:type"}, Value: kind}},
	}))
	w.WriteHeader(http.StatusInternalServerError)
	fmt.Fprintf(w, xml.Header+`<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" `+
		`xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">`+
		`<soapenv:Body><soapenv:Fault><faultcode>ServerFaultCode</faultcode><faultstring>%s</faultstring>`+
		`<detail>%s</detail></soapenv:Fault></soapenv:Body></soapenv:Envelope>`, &message, &detail)
}
