package record

import (
	"encoding/binary"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/llmtop/llmtop/model"
)

// tag says what a record holds. A payload is a run of records.
type tag uint64

const (
	targetTag tag = iota + 1
	layoutTag
	sampleTag
	spanTag
	activityTag
	eventTag
	episodesTag
	runTag
	checksTag
	pauseTag
	clipTag
	markTag
)

func appendRecord(out []byte, t tag, body []byte) []byte {
	return append(appendCount(binary.AppendUvarint(out, uint64(t)), len(body)), body...)
}

func appendCount(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendText(out []byte, text string) []byte { return append(appendCount(out, len(text)), text...) }

func appendTexts(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = appendText(out, text)
	}
	return out
}

// appendTime writes the zero time as 0.
func appendTime(out []byte, t time.Time) []byte {
	if t.IsZero() {
		return binary.AppendVarint(out, 0)
	}
	return binary.AppendVarint(out, t.UnixMilli())
}

func appendFloat(out []byte, v float64) []byte { return le.AppendUint64(out, math.Float64bits(v)) }

func flagIf(set bool, flag uint64) uint64 {
	if set {
		return flag
	}
	return 0
}

// fields reads values off the front of untrusted bytes. Once it is broken, it gives zeros.
type fields struct {
	data   []byte
	broken bool
}

func (f *fields) fail() { f.data, f.broken = nil, true }

func (f *fields) more() bool { return len(f.data) > 0 }

func (f *fields) unsigned() uint64 {
	v, n := binary.Uvarint(f.data)
	if n <= 0 {
		f.fail()
		return 0
	}
	f.data = f.data[n:]
	return v
}

func (f *fields) signed() int64 {
	v := f.unsigned()
	return int64(v>>1) ^ -int64(v&1)
}

// upTo reads a count or an index that may be no higher than most.
func (f *fields) upTo(most int) int {
	v := f.unsigned()
	if most < 0 || v > uint64(most) {
		f.fail()
		return 0
	}
	return int(v)
}

func (f *fields) take(n int) (taken []byte) {
	if n > len(f.data) {
		f.fail()
		return nil
	}
	taken, f.data = f.data[:n], f.data[n:]
	return taken
}

func (f *fields) text() string { return string(f.take(f.upTo(len(f.data)))) }

// name reads a text that the model shows as it is, because it is normally llmtop's own. In a file it may be anyone's.
func (f *fields) name() string {
	text := f.text()
	if strings.ContainsFunc(text, func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }) {
		return model.Printable(text)
	}
	return text
}

func (f *fields) float() float64 {
	if bits := f.take(8); bits != nil {
		return math.Float64frombits(le.Uint64(bits))
	}
	return 0
}

func (f *fields) time() time.Time {
	if unixMilli := f.signed(); unixMilli != 0 {
		return time.UnixMilli(unixMilli)
	}
	return time.Time{}
}

func (f *fields) record() (tag, fields) {
	t := tag(f.unsigned())
	body := f.take(f.upTo(len(f.data)))
	return t, fields{body, f.broken}
}

const (
	localFlag = 1 << iota
	devicesOnlyFlag
)

// The entries at the end of a target. A reader stops at the first that it does not know.
const (
	labelEntry         = 1
	batchLimitEntry    = 2
	instancePriceEntry = 3
	gpuPriceEntry      = 4
	kwhPriceEntry      = 5
)

func appendTarget(out []byte, t model.Target) []byte {
	body := appendTexts(nil, t.ID, t.Name, t.URL, t.Host, t.GPUs)
	body = binary.AppendVarint(body, int64(t.Port))
	body = binary.AppendUvarint(body, flagIf(t.Local, localFlag)|flagIf(t.DevicesOnly, devicesOnlyFlag))
	for name, value := range t.Labels.All() {
		body = appendText(appendText(appendCount(body, labelEntry), name), value)
	}
	if t.BatchLimit > 0 {
		body = appendCount(appendCount(body, batchLimitEntry), t.BatchLimit)
	}
	hourEntry := instancePriceEntry
	if t.Prices.IsPerGPU {
		hourEntry = gpuPriceEntry
	}
	body = appendPrice(appendPrice(body, hourEntry, t.Prices.Hour), kwhPriceEntry, t.Prices.KWh)
	return appendRecord(out, targetTag, body)
}

func appendPrice(out []byte, entry int, p model.Price) []byte {
	if p.Scope == model.NoPrice {
		return out
	}
	return le.AppendUint64(appendCount(appendCount(out, entry), int(p.Scope)), math.Float64bits(p.Amount))
}

// price is none if a damaged file gives one that cannot be.
func (f *fields) price() model.Price {
	scope, amount := f.unsigned(), f.float()
	if isAmount := amount >= 0 && !math.IsInf(amount, 0); !isAmount || scope == 0 || scope > uint64(model.ForOneTarget) {
		return model.Price{}
	}
	return model.Price{Amount: amount, Scope: model.PriceScope(scope)}
}

func (f *fields) target() model.Target {
	t := model.Target{ID: f.name(), Name: f.name(), URL: f.name(), Host: f.name(), GPUs: f.name(), Port: int(f.signed())}
	flags := f.unsigned()
	t.Local, t.DevicesOnly = flags&localFlag != 0, flags&devicesOnlyFlag != 0
	labels := map[string]string{}
	for isKnown := true; isKnown && f.more(); {
		switch f.unsigned() {
		case labelEntry:
			name := f.text()
			labels[name] = f.text()
		case batchLimitEntry:
			t.BatchLimit = int(min(f.unsigned(), math.MaxInt32))
		case instancePriceEntry:
			t.Prices.Hour = f.price()
		case gpuPriceEntry:
			t.Prices.Hour = f.price()
			t.Prices.IsPerGPU = t.Prices.Hour.Scope != model.NoPrice
		case kwhPriceEntry:
			t.Prices.KWh = f.price()
		default:
			isKnown = false
		}
	}
	t.Labels = model.NewLabels(labels)
	return t
}
