package model

import "slices"

// RoleLabel is the label of a target that says which half of split serving it does: prefill or decode.
// Most engines do not export that, and Kubernetes platforms put it in their pods' labels.
const RoleLabel = "serving_role"

// planRoles ties together the plans of one layout, whose targets can differ in their roles.
type planRoles struct {
	unlabelled *plan // nil in that plan itself
	labelled   map[signal]*plan
}

// forTarget returns the plan of the same layout in which servers have the role that a target's label gives.
func (p *plan) forTarget(t Target) *plan {
	if p.roles.unlabelled != nil {
		p = p.roles.unlabelled
	}
	role := signal(t.Labels.Get(RoleLabel))
	if role != prefillRole && role != decodeRole {
		return p
	}
	if p.roles.labelled == nil {
		p.roles.labelled = map[signal]*plan{}
	}
	if p.roles.labelled[role] == nil {
		p.roles.labelled[role] = p.inRole(role)
	}
	return p.roles.labelled[role]
}

// inRole copies a plan. What a page itself says of its role stands, unless that is only "worker".
func (p *plan) inRole(role signal) *plan {
	copied := new(*p)
	copied.roles = planRoles{unlabelled: p}
	copied.entities = slices.Clone(p.entities)
	for i, e := range copied.entities {
		if e.entityType() == instanceEntity && (e.shape.role == "" || e.shape.is(workerRole)) {
			e = new(*e)
			e.shape = new(*e.shape)
			e.shape.role = string(role)
			copied.entities[i] = e
		}
	}
	return copied
}
