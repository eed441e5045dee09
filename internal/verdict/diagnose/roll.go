package diagnose

import "github.com/llmtop/llmtop/model"

// roll lists the targets that have not left: the user's, and llmtop's own finders and readers of this machine.
type roll struct{ users, own map[string]bool }

// note reports whether a sample is of a target that leaves, with none of the user's remaining.
func (r roll) note(sample model.Sample) (emptied bool) {
	list := r.users
	if sample.Target.DevicesOnly {
		list = r.own
	}
	// One that has left for a cause goes on giving samples, for as long as that is news.
	if sample.State != model.Removed || sample.Cause != "" {
		list[sample.Target.ID] = true
		return false
	}
	delete(list, sample.Target.ID)
	return len(r.users) == 0
}

func (r roll) has(id string) bool { return r.users[id] || r.own[id] }
