package storage

import (
	"cmp"

	pbmsim "github.com/vmware/govmomi/pbm/simulator"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

// PolicyProfileDomain follows the API reference of PbmProfileProfileManager.
func PolicyProfileDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, req *pbmtypes.PbmCreate) any {
		req.CreateSpec.Category = cmp.Or(req.CreateSpec.Category, "REQUIREMENT")
		return c.Next()
	})
	core.Handle(s, "", func(c *core.Call, req *pbmtypes.PbmUpdate) any {
		found := core.Unwrap(c.Target().(*pbmsim.ProfileManager).PbmRetrieveContent(&pbmtypes.PbmRetrieveContent{ProfileIds: []pbmtypes.PbmProfileId{req.ProfileId}}))
		profile, spec := found.(*pbmtypes.PbmRetrieveContentResponse).Returnval[0].(*pbmtypes.PbmCapabilityProfile), req.UpdateSpec
		profile.Name = cmp.Or(spec.Name, profile.Name)
		if c.XML.Find("updateSpec", "description") != nil {
			profile.Description = spec.Description
		}
		if spec.Constraints != nil {
			profile.Constraints = spec.Constraints
		}
		return &pbmtypes.PbmUpdateResponse{}
	})
	// A policy in use stays, and the reply says so.
	core.Handle(s, "", func(c *core.Call, req *pbmtypes.PbmDelete) any {
		var refused []pbmtypes.PbmProfileOperationOutcome
		var unused []pbmtypes.PbmProfileId
		for _, id := range req.ProfileId {
			if policyInUse(s, id.UniqueId) {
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

func policyInUse(s *core.Server, id string) bool {
	for _, vm := range core.All[*core.VM](s, "VirtualMachine") {
		for _, used := range machine.PoliciesOf(s, vm.Self) {
			if used == id {
				return true
			}
		}
	}
	return false
}
