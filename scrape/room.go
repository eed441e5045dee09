package scrape

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/llmtop/llmtop/model"
)

// A page is small if it is within both of these. Small pages have a room of their own, so large ones never crowd them out.
const (
	smallPageBytes  = 256 << 10
	smallPageMemory = 1 << 20
)

// footprint is about how much memory llmtop keeps for a page, in the scanner, the store and a recorder.
type footprint struct {
	bytes, series, labels int
	entities              int // 0 until its layout is known
}

// footprintOf needs no parsing, so that refusing a page takes no memory.
func footprintOf(text []byte) footprint {
	lines := bytes.Count(text, []byte("\n")) - bytes.Count(text, []byte("\n#"))
	return footprint{bytes: len(text), series: min(lines, mostSeries), labels: bytes.Count(text, []byte(`"`)) / 2}
}

// ofTemplate is the part that targets with equal pages share: the text, its layout and its plan.
func (f footprint) ofTemplate() int {
	const bytesPerSeries, bytesPerLabel, bytesPerPlan = 200, 32, 4 << 10
	return f.bytes + bytesPerSeries*f.series + bytesPerLabel*f.labels + bytesPerPlan*f.entities
}

// ofTarget is the part that each target has to itself. One entity is what any target costs, whatever its page.
func (f footprint) ofTarget() int {
	const bytesPerValue, bytesPerEntity = 32, 32 << 10
	size := bytesPerValue*f.series + bytesPerEntity*max(f.entities-1, 0)
	if f.bytes > largePageBytes {
		size += f.bytes // it is being read for much of the time
	}
	return size
}

func (f footprint) total() int { return f.ofTemplate() + f.ofTarget() }

func (f footprint) isSmall() bool { return f.bytes <= smallPageBytes && f.total() <= smallPageMemory }

// room limits what the pages of many targets keep together. Those that came first stay.
type room struct {
	limit int
	full  *failure
	used  int
	users map[*template]int
}

func newRoom(limit int, kind string) *room {
	cause := fmt.Sprintf("its page does not fit the limit of %d MiB for all %s pages together; "+
		"watch fewer targets, drop series on the servers, or raise the limit with GOMEMLIMIT, as in GOMEMLIMIT=8GiB", limit>>20, kind)
	return &room{limit: limit, full: overLimit(cause), users: map[*template]int{}}
}

// reserve is the part of the limit that is only for targets whose pages change, so that one that grows a little is not put out.
func (r *room) reserve() int { return r.limit / 4 }

// countsOnce reports whether a page's template is counted once for all its targets.
// When it changes, they hold the old one and the new one for a time, so the reserve must have room for that.
func (r *room) countsOnce(f footprint) bool { return f.total() <= r.reserve()/2 }

// cost is what one more target with a page adds. The template is nil if it is not known yet, and may then be one that is shared.
func (r *room) cost(t *template, f footprint) int {
	mayBeShared := t == nil || r.users[t] > 0
	if mayBeShared && r.countsOnce(f) {
		return f.ofTarget()
	}
	return f.total()
}

func (r *room) add(t *template, f footprint) {
	r.used += r.cost(t, f)
	r.users[t]++
}

func (r *room) remove(t *template, f footprint) {
	r.users[t]--
	if r.users[t] == 0 {
		delete(r.users, t)
	}
	r.used -= r.cost(t, f)
}

// rooms are those of one pool.
type rooms struct {
	mu           sync.Mutex
	small, large *room
}

// newRooms takes the memory that llmtop may use.
func newRooms(memory int) *rooms {
	return &rooms{small: newRoom(memory, "small"), large: newRoom(memory/4, "large")}
}

// allowedMemory is GOMEMLIMIT, but at least 1 GiB.
func allowedMemory() int {
	const least = 1 << 30
	limit := debug.SetMemoryLimit(-1) // which only reads it
	if limit == math.MaxInt64 {
		return least
	}
	return int(max(min(limit, math.MaxInt), least))
}

func (r *rooms) of(f footprint) *room {
	if f.isSmall() {
		return r.small
	}
	return r.large
}

// place is one target's share of the rooms. It holds its last good page even while it is down, because the store does.
type place struct {
	*rooms
	held    *template // nil before its first page
	size    footprint
	refusal error // of its last page, if that had no room
}

// check returns an error if a page could not take the place of the one that is held. The template is nil if it is not known yet.
func (p *place) check(t *template, f footprint) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.checkLocked(t, f)
}

func (p *place) checkLocked(t *template, f footprint) error {
	room := p.of(f)
	usedBefore := room.used
	isInside := p.held != nil && p.of(p.size) == room
	if isInside {
		room.remove(p.held, p.size)
		defer room.add(p.held, p.size)
	}
	limit := room.limit
	mayUseReserve := (isInside && p.refusal == nil) || room.used == 0
	if !mayUseReserve {
		limit -= room.reserve()
	}
	if room.used+room.cost(t, f) <= max(limit, usedBefore) {
		return nil
	}
	p.refusal = room.full
	return p.refusal
}

// take exchanges the page that is held for another, if there is room.
func (p *place) take(t *template, catalog *model.Catalog) error {
	f := t.footprint
	f.entities = catalog.Entities(t.layout)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkLocked(t, f); err != nil {
		return err
	}
	p.leaveLocked()
	p.of(f).add(t, f)
	p.held, p.size = t, f
	return nil
}

func (p *place) isRefusal(err error) bool { return err != nil && errors.Is(err, p.refusal) }

// leave gives the room back.
func (p *place) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leaveLocked()
}

func (p *place) leaveLocked() {
	if p.held != nil {
		p.of(p.size).remove(p.held, p.size)
		p.held = nil
	}
}
