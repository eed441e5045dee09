package model

// llamaSlotTokens counts llama.cpp's tokens as they are generated. Its own token counter moves only when a
// request ends, so they are counted from each slot's progress. The counter adds what a request generated after the last look at it.
type llamaSlotTokens struct {
	slots map[string]llamaSlot // by id, as on the page before
	// Tokens of ended requests that were counted from their slots, and that the counter has yet to show. The slots are
	// read after the counter, so it can lag by a page. They wait no longer, because a cancelled request never reaches it.
	awaited float64
}

type llamaSlot struct {
	task    float64 // the id of its request
	decoded float64
	busy    bool
	counted float64 // how many of decoded are this task's, and have been counted
}

func (t *llamaSlotTokens) read(page pageValues, series []operand) float64 {
	slots, counterGain, passes := readLlamaSlots(&page, series)
	var live float64  // generated since the page before, as the slots show
	var ended float64 // counted for the requests that have ended since
	for id, now := range slots {
		was, seen := t.slots[id]
		sameTask := was.busy && was.task == now.task
		switch {
		case !seen && now.busy:
			now.counted = now.decoded // it generated them before the first look
		case sameTask && now.hasNoNewTokens(was):
			now.counted = was.counted
		case sameTask && now.decoded > was.decoded:
			now.counted = now.decoded
			live = live + now.decoded - was.counted
		case sameTask, now.showsNewTasksTokens(was, passes): // its number began again from 0
			now.counted = now.decoded
			live += now.decoded
		}
		switch {
		case sameTask && !now.busy:
			ended += now.counted
		case was.busy && !sameTask:
			ended += was.counted
		}
		slots[id] = now
	}
	t.slots = slots
	unseen := max(counterGain-t.awaited-ended, 0)
	t.awaited = max(ended-max(counterGain-t.awaited, 0), 0)
	return live + unseen
}

// hasNoNewTokens reports whether a slot's number stands still, or was cleared as its request ended.
func (s llamaSlot) hasNoNewTokens(was llamaSlot) bool {
	return s.decoded == was.decoded || (!s.busy && s.decoded < was.decoded)
}

// showsNewTasksTokens reports whether a slot's number is that of its new request. During prefill it
// may still be that of the request before: unchanged, or more than the passes since the last page could give.
func (s llamaSlot) showsNewTasksTokens(was llamaSlot, passes float64) bool {
	const passesBetweenReads = 2 // between the reading of the counters and that of the slots
	return s.busy && s.decoded != was.decoded && s.decoded <= passes+passesBetweenReads
}

// readLlamaSlots returns the slots, and the increases of the token counter and of the forward passes.
func readLlamaSlots(page *pageValues, series []operand) (slots map[string]llamaSlot, counterGain, passes float64) {
	slots = map[string]llamaSlot{}
	for _, o := range series {
		value := page.values[o.position]
		if isUnknown(value) {
			continue
		}
		id := page.layout.series[o.position].label("slot")
		slot := slots[id]
		switch o.term.Name {
		case "llamacpp:slot_task":
			slot.task = value
		case "llamacpp:slot_decoded_tokens":
			slot.decoded = value
		case "llamacpp:slot_busy":
			slot.busy = value > 0
		case "llamacpp:n_decode_total":
			passes += o.term.Sign * page.increase(o.position)
		default:
			counterGain += o.term.Sign * page.increase(o.position)
		}
		slots[id] = slot
	}
	return slots, counterGain, passes
}

// llamaPassTokens estimates llama.cpp's tokens when its slots cannot be read: each forward pass gives every running request one.
type llamaPassTokens struct{ running float64 }

func (t *llamaPassTokens) read(page pageValues, series []operand) float64 {
	var passes float64
	var hasAnswered, onlyReads bool
	before := t.running
	for _, o := range series {
		value := page.values[o.position]
		switch o.term.Name {
		case "llamacpp:requests_processing":
			if !isUnknown(value) {
				t.running = value
			}
		case "llamacpp:tokens_predicted_total":
			hasAnswered = value > 0
		case "llamacpp:prompt_tokens_total": // it moves at an answer's first token
			onlyReads = value == 0 || page.increase(o.position) > 0
		default:
			passes += o.term.Sign * page.increase(o.position)
		}
	}
	if onlyReads && !hasAnswered { // a server of embeddings makes passes too, and never generates
		return 0
	}
	if before == 0 || t.running == 0 {
		// An idle server makes no passes, so its 0 is left out of the mean.
		return passes * max(before, t.running, 1)
	}
	return passes * (before + t.running) / 2
}
