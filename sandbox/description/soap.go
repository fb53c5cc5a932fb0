package description

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdfast/sandbox/core"
)

// A line is a data type or a namespace/method, its base type or "-", and its own fields in wire order.
// A field that holds no data object has no type.
//
//go:embed soap.txt
var soapText string

var soapTypes = table(soapText)

func checkSOAP(namespace string, call *core.Element) error {
	method := namespace + "/" + call.XMLName.Local
	if soapTypes()[method] == "" {
		return errors.New("there is no such method")
	}
	return checkElement(call, method, "")
}

// lineage returns a type and its base types, and their fields in wire order.
func lineage(kind string) (kinds []string, fields []field) {
	base, own, _ := strings.Cut(soapTypes()[kind], " ")
	if soapTypes()[base] != "" {
		kinds, fields = lineage(base)
	}
	return append(kinds, kind), append(fields, parseFields(own)...)
}

func checkElement(e *core.Element, declared, path string) error {
	kind := cmp.Or(e.XSIType(), declared)
	if declared == "" && soapTypes()[kind] == "" {
		return nil
	}
	kinds, fields := lineage(kind)
	if declared != "" && !slices.Contains(kinds, declared) {
		return fmt.Errorf("%s is a %s, and must be a %s", strings.TrimSuffix(path, "."), kind, declared)
	}
	children := e.Children
	var missing error
	for _, f := range fields {
		count := 0
		for ; len(children) > 0 && children[0].XMLName.Local == f.name && (f.repeats || count == 0); count++ {
			if err := checkElement(children[0], f.kind, path+f.name+"."); err != nil {
				return err
			}
			children = children[1:]
		}
		if count == 0 && !f.optional && missing == nil {
			missing = fmt.Errorf("%s%s is required", path, f.name)
		}
	}
	if len(children) > 0 {
		return fmt.Errorf("%s%s is unknown or out of order", path, children[0].XMLName.Local)
	}
	return missing
}
