package description

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"holdfast/sandbox/core"
)

// A line is a route, a structure with its fields, or an enumeration with its values. A route is its method and path, with
// {} for each id, and then its fields: those that start with & are in the query, and one with no name is the whole body.
// A type is string, number, boolean, any, a name, []item or {}value.
//
//go:embed rest.txt
var restText string

var restTypes = table(restText)

// transfers are where vcsim has files sent and fetched. The server names such URLs, so no description has them.
const transfers = "/rest/com/vmware/cis/data/"

func checkREST(r *http.Request) error {
	target := r.URL
	if strings.HasPrefix(target.Path, transfers) {
		return nil
	}
	query := target.Query()
	route := findRoute(r.Method+target.EscapedPath(), query)
	if route == "" {
		return errors.New("there is no such route")
	}
	inQuery := map[string]any{}
	for name := range query {
		if !selectorOf(route).Has(name) {
			inQuery["&"+name] = true
		}
	}
	var queryFields, bodyFields []field
	for _, f := range parseFields(restTypes()[route]) {
		if strings.HasPrefix(f.name, "&") {
			queryFields = append(queryFields, f)
		} else {
			bodyFields = append(bodyFields, f)
		}
	}
	var body any
	if text := core.Must(io.ReadAll(r.Body)); len(text) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(text))
		if err := json.Unmarshal(text, &body); err != nil {
			return err
		}
	}
	in := dialect{pairs: strings.HasPrefix(target.Path, "/rest/")}
	if len(bodyFields) == 1 && bodyFields[0].name == "" {
		body = map[string]any{"": body}
	} else if body == nil {
		body = map[string]any{}
	}
	return cmp.Or(in.checkFields(inQuery, queryFields, "query"), in.checkFields(body, bodyFields, "body"))
}

// selectorOf returns the part of a query that chooses the operation, such as its action.
func selectorOf(route string) url.Values {
	_, query, _ := strings.Cut(route, "?")
	selector, _ := url.ParseQuery(query)
	return selector
}

// findRoute returns the most specific route that fits.
func findRoute(call string, query url.Values) (found string) {
	segments := strings.Split(call, "/")
	for route := range restTypes() {
		path, _, _ := strings.Cut(route, "?")
		if len(route) <= len(found) || strings.Count(path, "/") != len(segments)-1 {
			continue
		}
		fits := slices.EqualFunc(strings.Split(path, "/"), segments, func(pattern, segment string) bool {
			prefix, isID := strings.CutSuffix(pattern, "{}")
			return segment == pattern || isID && segment != prefix && strings.HasPrefix(segment, prefix)
		})
		for name, values := range selectorOf(route) {
			fits = fits && slices.Equal(query[name], values)
		}
		if fits {
			found = route
		}
	}
	return found
}

type dialect struct {
	pairs bool // under /rest, a map is a list of keys and values
}

func (d dialect) checkFields(value any, fields []field, path string) error {
	object, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s must be an object", path)
	}
	given := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		i := slices.IndexFunc(fields, func(f field) bool { return spells(name, f.name) })
		if i < 0 {
			return fmt.Errorf("%s is unknown", join(path, name))
		}
		given[fields[i].name] = object[name]
	}
	for _, f := range fields {
		if given[f.name] != nil {
			if err := d.checkValue(given[f.name], f.kind, join(path, f.name)); err != nil {
				return err
			}
		} else if !f.optional {
			return fmt.Errorf("%s is required", join(path, f.name))
		}
	}
	return nil
}

func join(path, name string) string {
	return strings.TrimSuffix(path+"."+strings.TrimPrefix(name, "&"), ".")
}

func (d dialect) checkValue(value any, kind, path string) error {
	var items []any
	var itemKind string
	var fits bool
	switch words := restTypes()[kind]; {
	case kind == "" || kind == "any":
		return nil
	case kind == "string":
		_, fits = value.(string)
	case kind == "number":
		_, fits = value.(float64)
	case kind == "boolean":
		_, fits = value.(bool)
	case strings.HasPrefix(kind, "[]"):
		items, fits = value.([]any)
		itemKind = kind[2:]
	case strings.HasPrefix(kind, "{}") && d.pairs:
		items, fits = value.([]any)
		itemKind = "pair of " + kind[2:]
	case strings.HasPrefix(kind, "pair of "):
		return d.checkFields(value, parseFields("key:any value:"+strings.TrimPrefix(kind, "pair of ")), path)
	case strings.HasPrefix(kind, "{}"):
		var entries map[string]any
		entries, fits = value.(map[string]any)
		// A null value removes its key.
		items, itemKind = slices.DeleteFunc(slices.Collect(maps.Values(entries)), func(v any) bool { return v == nil }), kind[2:]
	case words == "" || strings.Contains(words, ":"):
		return d.checkFields(value, parseFields(words), path)
	default:
		name, _ := value.(string)
		fits, kind = slices.Contains(strings.Fields(words), name), "one of "+words
	}
	if !fits {
		return fmt.Errorf("%s must be %s", path, kind)
	}
	for _, item := range items {
		if err := d.checkValue(item, itemKind, path); err != nil {
			return err
		}
	}
	return nil
}
