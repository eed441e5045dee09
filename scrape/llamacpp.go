package scrape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

const (
	llamaEngine = "llamacpp"
	// /slots can hold whole prompts; /props a long chat template.
	mostSlotsBytes, mostPropsBytes = 16 << 20, 1 << 20
)

// llamaServer reads what llama.cpp keeps outside its metrics page. Its documents are
// decoded into the few numbers below and nothing else, because they can hold prompts.
type llamaServer struct {
	noSlots    bool
	slots      []llamaSlot
	slotsAfter string // the engine's step count when they were read
	ownPools   bool   // the slots have been seen to hold more than one context between them
}

type llamaProps struct {
	Alias    string `json:"model_alias"`
	Path     string `json:"model_path"`
	Role     string `json:"role"`
	Slots    *int   `json:"total_slots"`
	Sleeping *bool  `json:"is_sleeping"`
}

type llamaSlot struct {
	ID       int           `json:"id"`
	Task     float64       `json:"id_task"`
	Busy     bool          `json:"is_processing"`
	Context  float64       `json:"n_ctx"`
	Held     *float64      `json:"n_prompt_tokens"`
	Progress llamaProgress `json:"next_token"`
}

type llamaProgress struct {
	Decoded float64 `json:"n_decoded"`
	HasNext *bool   `json:"has_next_token"`
}

// UnmarshalJSON takes the object of older builds, and the array of one that newer builds write.
func (p *llamaProgress) UnmarshalJSON(data []byte) error {
	type object llamaProgress
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*object)(p))
	}
	var list [1]object
	err := json.Unmarshal(data, &list)
	*p = llamaProgress(list[0])
	return err
}

// sibling is the URL of another path of the server whose metrics are at u.
func sibling(u *url.URL, other string) *url.URL {
	beside := *u
	base, _ := strings.CutSuffix(strings.TrimSuffix(u.Path, "/"), metricsPath)
	beside.Path, beside.RawPath = base+other, ""
	return &beside
}

// fetchJSON decodes a side document. An answer that is no such document is errUnknownJSON.
func (s *scraper) fetchJSON(ctx context.Context, u *url.URL, limit int, decode func([]byte) error) error {
	p := newPage()
	defer p.release()
	if err := s.pool.fetch(ctx, u, p, limit); err != nil {
		return err
	}
	if decode(p.bytes) != nil {
		return errUnknownJSON
	}
	return nil
}

// askProps is the first request to any server: /metrics would wake a sleeping llama.cpp, and /props does not.
// Other servers are not asked again. It returns nil for them, and an error only if no answer came.
func (s *scraper) askProps(ctx context.Context, metrics *url.URL) (*llamaProps, error) {
	var props llamaProps
	err := s.fetchJSON(ctx, sibling(metrics, "/props"), mostPropsBytes, func(b []byte) error { return json.Unmarshal(b, &props) })
	if err == nil && (props.Slots != nil || props.Sleeping != nil || props.Role == "router" || props.Alias != "") {
		return &props, nil
	}
	refusal, answered := errors.AsType[*failure](err)
	if err != nil && !answered && (isTimeout(err) || isDialError(err)) {
		return nil, err
	}
	s.notLlama = !answered || refusal.status != http.StatusServiceUnavailable // it may be one that is loading
	return nil, nil
}

func (p *llamaProps) asleep() bool { return p.Sleeping != nil && *p.Sleeping }

func (p *llamaProps) appendSeries(text []byte) []byte {
	name := p.Alias
	if name == "" && p.Path != "" {
		name = path.Base(p.Path)
	}
	text = appendLine(text, "llamacpp:props", 1, model.Label{Name: "model", Value: name})
	return appendLine(text, "llamacpp:awake", boolNumber(!p.asleep()))
}

// appendSlots adds the slots' series to a metrics page. They are read only after the
// engine has worked, since each read restarts the timer that sends it to sleep.
func (l *llamaServer) appendSlots(ctx context.Context, s *scraper, metrics *url.URL, text []byte) ([]byte, error) {
	steps := lineValue(text, "llamacpp:n_decode_total")
	idle := l.slots != nil && steps != "" && steps == l.slotsAfter && lineValue(text, "llamacpp:requests_processing") == "0"
	for _, slot := range l.slots {
		idle = idle && !slot.Busy
	}
	if !l.noSlots && !idle {
		l.slots, l.slotsAfter = nil, steps
		err := s.fetchJSON(ctx, sibling(metrics, "/slots"), mostSlotsBytes, func(b []byte) error { return json.Unmarshal(b, &l.slots) })
		if isTimeout(err) {
			return nil, err
		}
		if refusal, answered := errors.AsType[*failure](err); answered && refusal.status != http.StatusServiceUnavailable {
			l.slots, l.noSlots = nil, true
		}
	}
	var held, contexts float64
	for _, slot := range l.slots {
		text = slot.appendSeries(text)
		if contexts += slot.Context; slot.Held != nil {
			held += *slot.Held
		}
	}
	if len(l.slots) == 0 {
		return text, nil
	}
	// By default four slots share one context, and each reports all of it. With --parallel each has its own.
	const defaultSlots = 4
	if l.ownPools = l.ownPools || len(l.slots) != defaultSlots || held > l.slots[0].Context; !l.ownPools {
		contexts = l.slots[0].Context
	}
	return appendLine(text, "llamacpp:context_tokens", contexts), nil
}

func (slot llamaSlot) appendSeries(text []byte) []byte {
	label := model.Label{Name: "slot", Value: strconv.Itoa(slot.ID)}
	decoded := slot.Progress.Decoded
	if hasNext := slot.Progress.HasNext; hasNext != nil && !*hasNext && slot.Busy {
		decoded = 0 // while it reads a new prompt, a slot still shows how the request before ended
	}
	text = appendLine(text, "llamacpp:slot_task", slot.Task, label)
	text = appendLine(text, "llamacpp:slot_busy", boolNumber(slot.Busy), label)
	text = appendLine(text, "llamacpp:slot_decoded_tokens", decoded, label)
	if slot.Held != nil {
		text = appendLine(text, "llamacpp:slot_held_tokens", *slot.Held*boolNumber(slot.Busy), label)
	}
	return text
}

// lineValue returns the value of a series with no labels, as the page writes it.
func lineValue(text []byte, name string) string {
	for line := range bytes.Lines(text) {
		if value, ok := bytes.CutPrefix(line, []byte(name+" ")); ok {
			return string(bytes.TrimSpace(value))
		}
	}
	return ""
}
