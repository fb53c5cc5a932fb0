package supervisor

import (
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vapi/namespace"
)

// addClusterRoutes serves com.vmware.vcenter.namespace_management.Clusters.
func (m *workloadManagement) addClusterRoutes() {
	const path = managementPath + "/clusters"
	withSupervisor := func(r *http.Request, serve func(it *supervisor) any) any {
		if _, it := m.supervisorOn(r.PathValue("id")); it != nil {
			return serve(it)
		}
		// Clusters.get: "Unsupported if the specified cluster does not have vSphere Namespaces enabled".
		return apiRefusal("unsupported", "The cluster %s has no Supervisor.", r.PathValue("id"))
	}
	m.route("GET "+path, func(*http.Request) any {
		list := []document{}
		for _, it := range m.supervisors {
			cluster := it.topology[0].Clusters[0]
			list = append(list, document{"cluster": cluster, "cluster_name": it.name, "config_status": it.view(nil)["config_status"], "kubernetes_status": "READY"})
		}
		return list
	})
	m.route("GET "+path+"/{id}", func(r *http.Request) any {
		return withSupervisor(r, func(it *supervisor) any { return it.view(nil) })
	})
	m.route("PATCH "+path+"/{id}", func(r *http.Request) any {
		return withSupervisor(r, func(it *supervisor) any { return updateCluster(it, r) })
	})
	m.route("POST "+path+"/{id}", func(r *http.Request) any {
		switch r.URL.Query().Get("action") {
		case "enable":
			return m.enableCluster(r)
		case "disable":
			return withSupervisor(r, func(it *supervisor) any {
				id, _ := m.supervisorOn(r.PathValue("id"))
				maps.DeleteFunc(m.namespaces, func(_ string, held *reconciled) bool { return held.info["supervisor"] == id })
				it.removing = true
				it.touch()
				return nil
			})
		}
		return apiNotFound("The action")
	})
}

func (m *workloadManagement) enableCluster(r *http.Request) any {
	info, problem := decodeSpec(r, &namespace.EnableClusterSpec{}, "size_hint", "service_cidr", "network_provider",
		"master_management_network", "master_storage_policy", "ephemeral_storage_policy", "image_storage")
	if problem != nil {
		return problem
	}
	info["ncp_cluster_network_info"] = info["ncp_cluster_network_spec"]
	delete(info, "ncp_cluster_network_spec")
	if problem, refused := m.enable(r.PathValue("id"), info, ownZone(r.PathValue("id"))).(apiError); refused {
		return problem
	}
	return nil
}

// updateCluster follows Clusters.UpdateSpec, which lacks the networks. Its CIDR lists can only grow.
func updateCluster(it *supervisor, r *http.Request) any {
	sent, problem := decodeSpec(r, &namespace.EnableClusterSpec{})
	if problem != nil {
		return problem
	}
	if sent["service_cidr"] != nil || sent["master_management_network"] != nil {
		return apiRefusal("invalid_argument", "An update cannot change that network.")
	}
	ranges, _ := sent["ncp_cluster_network_spec"].(document)
	held, _ := it.info["ncp_cluster_network_info"].(document)
	for name, wanted := range ranges {
		before, isRange := held[name].([]any)
		after, _ := wanted.([]any)
		isLost := func(old any) bool {
			return !slices.ContainsFunc(after, func(cidr any) bool { return reflect.DeepEqual(cidr, old) })
		}
		if !isRange || slices.ContainsFunc(before, isLost) {
			return apiRefusal("invalid_argument", "An update can only add to %s.", name)
		}
	}
	maps.Copy(held, ranges)
	delete(sent, "ncp_cluster_network_spec")
	maps.Copy(it.info, sent)
	it.touch()
	return nil
}
