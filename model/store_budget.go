package model

// Each of these gets one part in so many of the budget.
const (
	rawShare         = 8  // the raw pages of the open target; the entities' histories share the rest
	channelShare     = 16 // channels that no page has any more
	goneShare        = 8  // what entities that have left their pages take at least
	removedPageShare = 8  // the last pages of removed targets
)

// roomFor returns a share of the budget, or what an ordinary fleet needs if that is more.
func (s *Store) roomFor(share int) int {
	const leastRoom = 2 << 20
	return max(s.budget/share, leastRoom)
}

func (s *Store) rawBudget(t *target) int {
	if !s.ageing.keepsAll && (t == s.opened || len(s.targets) == 1) {
		return s.budget / rawShare
	}
	return 0
}

// historyBudget is the same for every entity, except that those that are gone get at most half between them.
func (s *Store) historyBudget(isGone bool) int {
	if s.budgetPerEntity > 0 {
		return s.budgetPerEntity
	}
	all := s.budget - s.budget/rawShare
	present := len(s.entityByID) - s.goneEntities
	switch {
	case s.goneEntities <= present || s.ageing.keepsAll:
		return all / len(s.entityByID)
	case isGone:
		return all / 2 / s.goneEntities
	}
	return all / 2 / present
}

// setCondition keeps count of the entities that are gone.
func (s *Store) setCondition(e *entity, c *condition) {
	if e.isGone() {
		s.goneEntities--
	}
	e.condition = c
	if e.isGone() {
		s.goneEntities++
	}
}

// age holds an entity's history to its budget.
func (s *Store) age(e *entity) {
	const mostOutdatedAPage = 1 << 20
	rules := s.ageing
	budget := s.historyBudget(e.isGone())
	if e.history.outdated[0]*len(e.target.entities) > mostOutdatedAPage {
		rules.unmerged = 0 // its labels keep changing
	}
	e.history.age(budget, &rules)
	if e.isGone() {
		e.history.compact()
		s.goneBudget = max(s.goneBudget, budget)
	}
}

// ageGoneIfDue holds the entities that are gone to a budget that has shrunk. No sample comes that would do so.
func (s *Store) ageGoneIfDue() {
	if s.goneEntities == 0 || s.ageing.keepsAll || s.historyBudget(true) >= s.goneBudget*3/4 {
		return
	}
	s.goneBudget = 0
	for _, e := range s.entityByID {
		if e.isGone() {
			s.age(e)
		}
	}
	for _, t := range s.removed {
		s.weighRemoved(t)
	}
}
