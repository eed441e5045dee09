package scrape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/llmtop/llmtop/internal/text/neterr"
	"github.com/llmtop/llmtop/model"
)

const (
	llamaEngine = "llamacpp"
	mostListed  = 1000 // of slots, or of a router's models

	mostSlotsBytes = 16 << 20 // /slots can hold whole prompts
	mostPropsBytes = 1 << 20  // /props holds a chat template
)

// llamaServer reads what llama.cpp keeps outside its metrics page. Its documents are
// decoded into the few numbers below and nothing else, because they can hold prompts.
type llamaServer struct {
	noSlots    bool // the server will not give them, so it is not asked again
	slots      shortList[llamaSlot]
	slotsAfter string // the engine's step count when they were read
	ownPools   bool   // the slots have been seen to hold more than one context between them
}

type llamaProps struct {
	Alias    string `json:"model_alias"`
	Path     string `json:"model_path"`
	Role     string `json:"role"`
	Slots    int    `json:"total_slots"`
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

// shortList is a JSON array that is refused before it can fill memory: three bytes of it make an item.
type shortList[T any] []T

func (l *shortList[T]) UnmarshalJSON(data []byte) error {
	var counted []struct{} // these take no room
	if err := json.Unmarshal(data, &counted); err != nil || len(counted) > mostListed {
		return errUnknownJSON
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// fetchJSON decodes a side document. An answer that is no such document is errUnknownJSON.
func fetchJSON[T any](ctx context.Context, f *fetcher, u *url.URL, limit int, into *T) error {
	p := new(page)
	defer p.release()
	if err := f.fetch(ctx, u, p, limit); err != nil {
		return err
	}
	return inTurn(ctx, p.bytes, func() error {
		if json.Unmarshal(p.bytes, into) != nil {
			return errUnknownJSON
		}
		return nil
	})
}

// askProps returns a llama.cpp's description of itself. Any other server gives an error.
func (s *scraper) askProps(ctx context.Context, metrics *url.URL) (*llamaProps, error) {
	var props llamaProps
	if err := fetchJSON(ctx, &s.fetcher, sibling(metrics, "/props"), mostPropsBytes, &props); err != nil {
		return nil, err
	}
	isLlama := props.Slots != 0 || props.Sleeping != nil || props.isRouter() || props.Alias != ""
	if !isLlama {
		return nil, errUnknownJSON
	}
	return &props, nil
}

// readLlama reads a server's metrics and slots, unless it is asleep.
func (s *scraper) readLlama(ctx context.Context, metrics *url.URL, props *llamaProps, p *page) error {
	p.clear()
	if !props.asleep() {
		if err := s.fetch(ctx, metrics, p, mostPageBytes); err != nil {
			return err
		}
		if err := s.addSlots(ctx, metrics, p); err != nil {
			return err
		}
	}
	switch {
	case !s.bare:
		p.bytes = props.appendSeries(append(p.bytes, '\n'))
	case props.asleep():
		return errAsleep
	}
	return nil
}

// addSlots adds the slots' series to a page, if it is llama.cpp's.
func (s *scraper) addSlots(ctx context.Context, metrics *url.URL, p *page) (err error) {
	p.unquote()
	if s.bare || lineValue(p.bytes, "llamacpp:requests_processing") == "" {
		return nil
	}
	if !bytes.HasSuffix(p.bytes, []byte("\n")) {
		if p.unframed {
			return errCutShort // llama.cpp ends every line
		}
		p.bytes = append(p.bytes, '\n')
	}
	server := s.server.llama(metrics.Query().Get("model"))
	if err := server.refreshSlots(ctx, &s.fetcher, metrics, p.bytes); err != nil {
		return err
	}
	p.bytes = server.appendSlots(p.bytes)
	p.answered = time.Time{} // the wait for the slots must not count as the page's transfer
	return nil
}

// llama returns what is known of the server of one model.
func (f *serverFacts) llama(id string) *llamaServer {
	if known := f.llamas[id]; known != nil {
		return known
	}
	if f.llamas == nil || len(f.llamas) >= mostListed {
		f.llamas = map[string]*llamaServer{}
	}
	f.llamas[id] = &llamaServer{}
	return f.llamas[id]
}

func (p *llamaProps) isRouter() bool { return p.Role == "router" }

func (p *llamaProps) asleep() bool { return p.Sleeping != nil && *p.Sleeping }

func (p *llamaProps) appendSeries(text []byte) []byte {
	name := p.Alias
	if name == "" && p.Path != "" {
		name = path.Base(p.Path)
	}
	slots := ""
	if p.Slots != 0 {
		slots = strconv.Itoa(p.Slots)
	}
	text = appendLine(text, "llamacpp:props", 1, model.Label{Name: "model", Value: name}, model.Label{Name: "slots", Value: slots})
	return appendLine(text, "llamacpp:awake", boolNumber(!p.asleep()))
}

// refreshSlots reads the slots only after the engine has worked, since each read restarts the timer that sends it to sleep.
func (l *llamaServer) refreshSlots(ctx context.Context, f *fetcher, metrics *url.URL, text []byte) error {
	steps := lineValue(text, "llamacpp:n_decode_total")
	noNewStep := steps != "" && steps == l.slotsAfter
	noRequest := lineValue(text, "llamacpp:requests_processing") == "0"
	wereIdle := l.slots != nil && !slices.ContainsFunc(l.slots, func(slot llamaSlot) bool { return slot.Busy })
	unchanged := noNewStep && noRequest && wereIdle
	if l.noSlots || unchanged {
		return nil
	}
	l.slots = nil
	l.slotsAfter = steps
	err := fetchJSON(ctx, f, sibling(metrics, "/slots"), mostSlotsBytes, &l.slots)
	if neterr.IsTimeout(err) {
		return err
	}
	if refusal, ok := errors.AsType[*failure](err); ok {
		// A router answers 400 only while the model is not loaded.
		absent := refusal.state == model.NoMetrics && refusal.status != http.StatusBadRequest
		l.noSlots = absent || refusal.state == model.Denied
		l.slots = nil
	}
	return nil
}

func (l *llamaServer) appendSlots(text []byte) []byte {
	if len(l.slots) == 0 {
		return text
	}
	var held, contexts float64
	for _, slot := range l.slots {
		text = slot.appendSeries(text)
		contexts += slot.Context
		if slot.Held != nil {
			held += *slot.Held
		}
	}
	// By default four slots share one context, and each reports all of it. With --parallel each has its own.
	const defaultSlots = 4
	if len(l.slots) != defaultSlots || held > l.slots[0].Context {
		l.ownPools = true
	}
	if !l.ownPools {
		contexts = l.slots[0].Context
	}
	return appendLine(text, "llamacpp:context_tokens", contexts)
}

func (slot llamaSlot) appendSeries(text []byte) []byte {
	label := model.Label{Name: "slot", Value: strconv.Itoa(slot.ID)}
	decoded := slot.Progress.Decoded
	hasEnded := slot.Progress.HasNext != nil && !*slot.Progress.HasNext
	if hasEnded && slot.Busy {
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
