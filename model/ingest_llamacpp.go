package model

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
	counted       float64 // how many of decoded are this task's, and have been counted
}

func (t *slotTokens) read(page pageValues, series []operand) float64 {
	slots, finished, steps := readSlots(page, series)
	before := t.slots
	t.slots = slots
	var live, ended float64
	for id, now := range slots {
		was, known := before[id]
		continues := was.busy && was.task == now.task
		switch {
		case !known && now.busy:
			now.counted = now.decoded
		case continues && now.decoded == was.decoded, continues && !now.busy && now.decoded < was.decoded:
			now.counted = was.counted
		case continues && now.decoded > was.decoded:
			now.counted, live = now.decoded, live+now.decoded-was.counted
		case continues, now.busy && now.decoded != was.decoded && now.decoded <= steps+stepsBetweenReads:
			now.counted, live = now.decoded, live+now.decoded
		}
		// Otherwise a new task may still show what the one before decoded. It counts once its number moves.
		if continues && !now.busy {
			ended += now.counted
		} else if was.busy && !continues {
			ended += was.counted
		}
		slots[id] = now
	}
	unseen := max(finished-t.owed-ended, 0)
	t.owed = max(ended-max(finished-t.owed, 0), 0)
	return live + unseen
}

// The engine can take this many steps between the reading of its counters and that of its slots.
const stepsBetweenReads = 2

func readSlots(page pageValues, series []operand) (slots map[string]slot, finished, steps float64) {
	slots = map[string]slot{}
	for i, o := range series {
		value := page.values[o.at]
		if isUnknown(value) {
			continue
		}
		id := page.layout.series[o.at].label("slot")
		s := slots[id]
		switch o.term.Name {
		case "llamacpp:slot_task":
			s.task = value
		case "llamacpp:slot_decoded_tokens":
			s.decoded = value
		case "llamacpp:slot_busy":
			s.busy = value > 0
		case "llamacpp:n_decode_total":
			steps += page.increase(series[i : i+1])
		default:
			finished += page.increase(series[i : i+1])
		}
		slots[id] = s
	}
	return slots, finished, steps
}

// stepTokens estimates llama.cpp's tokens without its slots: each engine step gives every busy slot one.
type stepTokens struct{ busy float64 }

func (t *stepTokens) read(page pageValues, series []operand) float64 {
	var steps float64
	before := t.busy
	for i, o := range series {
		if o.term.Name != "llamacpp:requests_processing" {
			steps += page.increase(series[i : i+1])
		} else if !isUnknown(page.values[o.at]) {
			t.busy = page.values[o.at]
		}
	}
	if before == 0 || t.busy == 0 {
		return steps * max(before, t.busy, 1) // no steps are taken while idle
	}
	return steps * (before + t.busy) / 2
}
