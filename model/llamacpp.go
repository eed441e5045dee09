package model

// tracker works out an increase that no sum of series gives. It sees every page, but
// is made anew after a gap; then the page has no increases, and it returns 0.
type tracker interface {
	increase(page pageValues, series []operand) float64
}

// trackers are what an engine file can name under `tracker:`.
var trackers = map[string]func() tracker{
	"llamacpp-slots": func() tracker { return &slotTokens{} },
	"llamacpp-steps": func() tracker { return &stepTokens{} },
}

func (in *instance) tracker(s *source) tracker {
	if in.trackers == nil {
		in.trackers = map[*source]tracker{}
	}
	if in.trackers[s] == nil {
		in.trackers[s] = s.tracker()
	}
	return in.trackers[s]
}

// slotTokens counts llama.cpp's tokens as they are generated, from each slot's progress.
// What a request generates after the last look at it is taken from the counter that moves when it ends.
type slotTokens struct {
	slots map[string]slot
	// Tokens of ended requests that were counted from their slots and are not yet in the counter.
	// They are held for one page more: the slots are read after the counter, and a cancelled request never arrives.
	owed float64
}

type slot struct {
	task, decoded float64
	busy          bool
}

func (t *slotTokens) increase(page pageValues, series []operand) float64 {
	slots, finished := readSlots(page, series)
	before := t.slots
	t.slots = slots
	if before == nil || page.increases == nil {
		return 0
	}
	var live, ended float64
	for id, now := range slots {
		was := before[id]
		sameRequest := was.busy && was.task == now.task
		switch {
		case sameRequest && now.busy:
			live += max(now.decoded-was.decoded, 0)
			continue
		case now.busy:
			live += now.decoded
		}
		if was.busy {
			ended += was.decoded
		}
	}
	unseen := max(finished-t.owed-ended, 0)
	t.owed = max(ended-max(finished-t.owed, 0), 0)
	return live + unseen
}

func readSlots(page pageValues, series []operand) (slots map[string]slot, finished float64) {
	slots = map[string]slot{}
	for _, o := range series {
		value := page.values[o.at]
		if isUnknown(value) {
			continue
		}
		id := page.layout.series[o.at].label("slot")
		s := slots[id]
		switch o.term.name {
		case "llamacpp:slot_task":
			s.task = value
		case "llamacpp:slot_decoded_tokens":
			s.decoded = value
		case "llamacpp:slot_busy":
			s.busy = value > 0
		default:
			if page.increases != nil {
				finished += max(page.increases[o.at], 0)
			}
			continue
		}
		slots[id] = s
	}
	return slots, finished
}

// stepTokens estimates llama.cpp's tokens without its slots: each engine step gives every busy slot one.
type stepTokens struct{ busy float64 }

func (t *stepTokens) increase(page pageValues, series []operand) float64 {
	var steps float64
	before := t.busy
	for _, o := range series {
		if o.term.name == "llamacpp:requests_processing" && !isUnknown(page.values[o.at]) {
			t.busy = page.values[o.at]
		} else if page.increases != nil {
			steps += max(page.increases[o.at], 0)
		}
	}
	if before == 0 || t.busy == 0 {
		return steps * max(before, t.busy, 1) // no steps are taken while idle
	}
	return steps * (before + t.busy) / 2
}
