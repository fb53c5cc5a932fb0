package core

import (
	"net/http"
	"strings"
	"testing"
)

func TestTheWireNamesWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ action, spec, want string }{
		{"9.9", `<name>a</name><numCPUs>2</numCPUs>`, ""},
		{"9.9", `<numCPUs>2</numCPUs><name>a</name>`, `Unexpected element tag "name"`},
		{"9.9", `<colour>red</colour>`, `Unexpected element tag "colour"`},
		{"9.9", `<numCPUs>two</numCPUs>`, `"two" is not a valid int32`},
		{"9.9", `<deviceChange><operation>add</operation></deviceChange>`, "Required property device"},
		{"9.9", `<extraConfig><key>a</key><value>b</value></extraConfig>`, "xsi:type is missing"},
		{"6.5", `<flags><vbsEnabled>false</vbsEnabled></flags>`, `Unexpected element tag "vbsEnabled"`},
		{"6.7", `<flags><vbsEnabled>false</vbsEnabled></flags>`, ""},
	} {
		c := &Call{Server: &Server{Release: parseVersion(DefaultVersion), tables: map[any]any{}}, HTTP: &http.Request{Header: http.Header{}}}
		c.HTTP.Header.Set("SOAPAction", `"urn:vim25/`+test.action+`"`)
		got := Value(Attempt(func() {
			c.parse("vim25", `<Envelope><Body><ReconfigVM_Task xmlns="urn:vim25"><_this type="VirtualMachine">vm-1</_this><spec>`+test.spec+`</spec></ReconfigVM_Task></Body></Envelope>`)
		})).LocalizedMessage
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", test.spec, got, test.want)
		}
	}
}

func TestGovmomiDatesTheNewerTypes(t *testing.T) {
	if got := typeSince("CustomizationCloudinitPrep"); got != "7.0.3.0" {
		t.Errorf("got %q, want 7.0.3.0", got)
	}
}
