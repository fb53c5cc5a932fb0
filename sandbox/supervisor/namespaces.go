package supervisor

import (
	"maps"
	"net/http"

	"github.com/vmware/govmomi/vapi/namespace"

	"holdfast/sandbox/core"
)

// addNamespaceRoutes serves com.vmware.vcenter.namespaces.Instances. Its first version names a namespace's cluster,
// and its second the Supervisor.
func (m *workloadManagement) addNamespaceRoutes() {
	const path = "/api/vcenter/namespaces/instances"
	withNamespace := func(serve func(it *reconciled, r *http.Request) any) func(*http.Request) any {
		return func(r *http.Request) any {
			if it := m.namespaces[r.PathValue("name")]; it != nil {
				return serve(it, r)
			}
			return apiNotFound(r.PathValue("name"))
		}
	}
	for prefix, hidden := range map[string]string{path: "supervisor", path + "/v2": "cluster"} {
		view := func(it *reconciled) document {
			result := it.view(nil)
			delete(result, hidden)
			return result
		}
		m.route("GET "+prefix, func(*http.Request) any {
			list := []document{}
			for _, it := range m.namespaces {
				list = append(list, view(it))
			}
			return list
		})
		m.route("GET "+prefix+"/{name}", withNamespace(func(it *reconciled, _ *http.Request) any { return view(it) }))
	}
	m.route("POST "+path, func(r *http.Request) any {
		return m.createNamespace(decodeSpec(r, &namespace.NamespacesInstanceCreateSpec{}, "namespace", "cluster"))
	})
	m.route("POST "+path+"/v2", func(r *http.Request) any {
		return m.createNamespace(decodeSpec(r, &namespace.NamespaceInstanceCreateSpecV2{}, "namespace", "supervisor"))
	})
	// An update replaces the parts that it sets, and leaves the others (Instances.UpdateSpec).
	m.route("PATCH "+path+"/{name}", withNamespace(func(it *reconciled, r *http.Request) any {
		sent, problem := decodeSpec(r, &namespace.NamespacesInstanceUpdateSpec{})
		maps.DeleteFunc(sent, func(_ string, part any) bool { return part == nil })
		maps.Copy(it.info, sent)
		it.touch()
		return problem
	}))
	m.route("DELETE "+path+"/{name}", withNamespace(func(it *reconciled, _ *http.Request) any {
		it.removing = true
		it.touch()
		return nil
	}))
	core.Control(m.Server, "setNamespaceUsage", func(args struct {
		Name  string
		Stats namespace.Stats
	}) any {
		m.Mutex.Lock()
		defer m.Mutex.Unlock()
		m.namespaces[args.Name].info["stats"] = args.Stats
		return nil
	})
}

func (m *workloadManagement) createNamespace(info document, problem any) any {
	if problem != nil {
		return problem
	}
	name := info["namespace"].(string)
	if m.namespaces[name] != nil {
		return apiRefusal("already_exists", "The namespace %s already exists.", name)
	}
	if cluster, ok := info["cluster"].(string); ok {
		info["supervisor"], _ = m.supervisorOn(cluster)
	} else if owner := m.supervisors[info["supervisor"].(string)]; owner != nil {
		info["cluster"] = owner.topology[0].Clusters[0]
	}
	info["stats"] = namespace.Stats{}
	m.namespaces[name] = &reconciled{info: info}
	m.namespaces[name].touch()
	return nil
}
