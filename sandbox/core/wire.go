package core

import (
	"cmp"
	"encoding/xml"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Element is a node of a request.
type Element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Children []*Element `xml:",any"`
	Text     string     `xml:",chardata"`
}

// Find follows a path of names, and returns nil if the request left it out.
func (e *Element) Find(path ...string) *Element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.XMLName.Local == path[0] {
			return child.Find(path[1:]...)
		}
	}
	return nil
}

// Nth returns one of a repeated element, or nil.
func (e *Element) Nth(name string, n int) *Element {
	for _, child := range Value(e).Children {
		if child.XMLName.Local == name {
			if n--; n < 0 {
				return child
			}
		}
	}
	return nil
}

func (e *Element) attr(space, name string) string {
	for _, attr := range e.Attrs {
		if attr.Name == (xml.Name{Space: space, Local: name}) {
			return attr.Value
		}
	}
	return ""
}

// XSIType returns the type that the element states, without its prefix.
func (e *Element) XSIType() string {
	qualified := cmp.Or(e.attr("http://www.w3.org/2001/XMLSchema-instance", "type"), e.attr("xsi", "type"))
	return qualified[strings.Index(qualified, ":")+1:]
}

// Judges, one for each namespace, may refuse a request before govmomi's types have their say. They run without the lock.
var Judges Table[string, func(*Call)]

// parse names the call, and refuses it unless it fits govmomi's types in the version spoken.
func (c *Call) parse(namespace, body string) {
	var envelope Element
	if err := xml.Unmarshal([]byte(body), &envelope); err != nil {
		refuseRequest("Error returned by the XML parser: %v", err)
	}
	if len(Value(envelope.Find("Body")).Children) != 1 {
		refuseRequest("The SOAP body must hold one method")
	}
	c.XML = envelope.Find("Body").Children[0]
	c.Method, c.Version = c.XML.XMLName.Local, c.Release
	if this := c.XML.Find("_this"); this != nil {
		c.This = Ref{Type: this.attr("", "type"), Value: this.Text}
	}
	c.Lock()
	judge := Judges.In(c.Server)[namespace]
	c.Unlock()
	if judge != nil {
		judge(c)
	}
	// govmomi's vSAN types are incomplete, so they cannot be the judge.
	if c.Plain || c.Exempt || namespace == "vsan" {
		return
	}
	// A server puts up with a version that it does not know, and speaks its own.
	_, announced, _ := strings.Cut(strings.Trim(c.HTTP.Header.Get("SOAPAction"), `"`), "urn:vim25/")
	if v := parseVersion(announced); namespace == "vim25" && v.ID() != "" && v.Before(c.Release.ID()) {
		c.Version = v
	}
	wire := wire{namespace, c.Version}
	method := wire.lookup(c.Method)
	if method == nil || !strings.HasSuffix(c.XML.XMLName.Space, namespace) {
		refuseRequest("Unable to resolve WSDL method name %s for namespace name %s", c.Method, c.XML.XMLName.Space)
	}
	wire.checkFields(c.XML, method)
}

func refuseRequest(format string, args ...any) {
	Refuse(&types.InvalidRequest{}, format, args...)
}

type wire struct {
	namespace string
	version   Version
}

func (w wire) lookup(name string) reflect.Type {
	kind, ok := types.TypeFunc()(w.namespace + ":" + name)
	if !ok {
		kind, _ = types.TypeFunc()(name)
	}
	if w.version.Before(typeSince(name)) {
		return nil
	}
	return kind
}

func (w wire) checkFields(e *Element, kind reflect.Type) {
	children := e.Children
	var missing []string
	for _, field := range FieldsOf(kind) {
		if w.version.Before(field.since) {
			continue
		}
		item, repeats := field.kind, field.kind.Kind() == reflect.Slice
		if repeats {
			item = item.Elem()
		}
		count := 0
		for ; len(children) > 0 && children[0].XMLName.Local == field.Name && (repeats || count == 0); count++ {
			w.checkValue(children[0], item)
			children = children[1:]
		}
		if count == 0 && field.required {
			missing = append(missing, field.Name)
		}
	}
	if len(children) > 0 {
		refuseRequest("Unexpected element tag %q seen while parsing serialized DataObject of type %s", children[0].XMLName.Local, kind.Name())
	}
	if len(missing) > 0 {
		refuseRequest("Required property %s is missing from data object of type %s", missing[0], kind.Name())
	}
}

func (w wire) checkValue(e *Element, declared reflect.Type) {
	name := e.XMLName.Local
	xsiType := e.XSIType()
	kind := declared
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if kind.Kind() == reflect.Interface {
		if declared.NumMethod() == 0 && slices.Contains(primitives, xsiType) {
			return
		}
		if declared.NumMethod() == 0 && xsiType == "" {
			refuseRequest("Required attribute xsi:type is missing from element %q", name)
		}
		kind = w.lookup(cmp.Or(xsiType, strings.TrimPrefix(declared.Name(), "Base")))
		if kind == nil || !reflect.PointerTo(kind).Implements(declared) {
			refuseRequest("Unexpected type %q of element %q", xsiType, name)
		}
	}
	var err error
	switch sample := reflect.Zero(kind).Interface().(type) {
	case Ref:
		if e.attr("", "type") == "" {
			refuseRequest("Required attribute type is missing from element %q", name)
		}
	case time.Time:
		_, err = time.Parse(time.RFC3339, e.Text)
	case bool:
		_, err = strconv.ParseBool(e.Text)
	case int16, int32, int64:
		_, err = strconv.ParseInt(e.Text, 10, kind.Bits())
	case interface{ Strings() []string }:
		if !slices.Contains(sample.Strings(), e.Text) {
			err = strconv.ErrSyntax
		}
	default:
		if kind.Kind() == reflect.Struct {
			w.checkFields(e, kind)
			return
		}
	}
	if err != nil || len(e.Children) > 0 {
		refuseRequest("Error processing element %q: %q is not a valid %s", name, e.Text, kind.Name())
	}
}

var primitives = strings.Fields("string boolean byte short int long float double dateTime base64Binary anyURI")

// Field is one child element of a data object, or one property of a managed object.
type Field struct {
	Name, since string
	kind        reflect.Type
	Index       []int
	required    bool
}

var fieldCache sync.Map

// FieldsOf lists a type's fields in wire order: the base type's first.
func FieldsOf(kind reflect.Type) []Field {
	if cached, ok := fieldCache.Load(kind); ok {
		return cached.([]Field)
	}
	var fields []Field
	for i := range kind.NumField() {
		member := kind.Field(i)
		tag := strings.Split(cmp.Or(member.Tag.Get("xml"), member.Tag.Get("json")), ",")
		if member.Anonymous && member.Type.Kind() == reflect.Struct {
			for _, inherited := range FieldsOf(member.Type) {
				inherited.Index = append([]int{i}, inherited.Index...)
				fields = append(fields, inherited)
			}
		} else if tag[0] != "" && !slices.Contains(tag, "attr") {
			fields = append(fields, Field{
				Name:     tag[0],
				since:    cmp.Or(gates[kind.Name()+"."+tag[0]], member.Tag.Get("vim")),
				kind:     member.Type,
				Index:    []int{i},
				required: !slices.Contains(tag, "omitempty") && member.Type.Kind() != reflect.Pointer && member.Type.Name() != "AnyType",
			})
		}
	}
	fieldCache.Store(kind, fields)
	return fields
}
