package main

import (
	"cmp"

	pbmsim "github.com/vmware/govmomi/pbm/simulator"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"
)

// policyProfileDomain follows the API reference of PbmProfileProfileManager.
func policyProfileDomain(s *Server) {
	handle(s, "", func(c *Call, req *pbmtypes.PbmCreate) any {
		req.CreateSpec.Category = cmp.Or(req.CreateSpec.Category, "REQUIREMENT")
		return c.Next()
	})
	handle(s, "", func(c *Call, req *pbmtypes.PbmUpdate) any {
		found := unwrap(c.target().(*pbmsim.ProfileManager).PbmRetrieveContent(&pbmtypes.PbmRetrieveContent{ProfileIds: []pbmtypes.PbmProfileId{req.ProfileId}}))
		profile, spec := found.(*pbmtypes.PbmRetrieveContentResponse).Returnval[0].(*pbmtypes.PbmCapabilityProfile), req.UpdateSpec
		profile.Name = cmp.Or(spec.Name, profile.Name)
		if c.XML.find("updateSpec", "description") != nil {
			profile.Description = spec.Description
		}
		if spec.Constraints != nil {
			profile.Constraints = spec.Constraints
		}
		return &pbmtypes.PbmUpdateResponse{}
	})
	// A policy in use stays, and the reply says so.
	handle(s, "", func(c *Call, req *pbmtypes.PbmDelete) any {
		var refused []pbmtypes.PbmProfileOperationOutcome
		var unused []pbmtypes.PbmProfileId
		for _, id := range req.ProfileId {
			if s.policyInUse(id.UniqueId) {
				fault := &types.LocalizedMethodFault{Fault: &pbmtypes.PbmResourceInUse{}, LocalizedMessage: "The resource is in use."}
				refused = append(refused, pbmtypes.PbmProfileOperationOutcome{ProfileId: id, Fault: fault})
			} else {
				unused = append(unused, id)
			}
		}
		req.ProfileId = unused
		c.Next()
		return &pbmtypes.PbmDeleteResponse{Returnval: refused}
	})
}

func (s *Server) policyInUse(id string) bool {
	for _, vm := range all[*VM](s, "VirtualMachine") {
		for _, used := range value(s.machines[vm.Self]).profiles {
			if used == id {
				return true
			}
		}
	}
	return false
}
