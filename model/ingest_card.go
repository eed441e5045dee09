package model

import "github.com/llmtop/llmtop/internal/text/xid"

// A source goes on giving a card's Xids after the card has recovered. This file keeps what tells those from a fault of now.

// cardRecord is what one source has shown of a GPU so far. It changes about once a minute at most, so segments share it.
type cardRecord struct {
	xidAt    int64 // when a fatal Xid was last seen to come; 0 if any that it has was there from the start
	workedAt int64 // about when its utilisation last moved to more than 0
	wasInUse bool  // it has been busy, or has held a model
	answers  bool  // it gives readings, and they have not frozen
}

// cardReadings are those of one sample that the record is made from.
type cardReadings struct {
	use, memory, heat, power float64 // -1 if not known, so that two of those are equal
	lastFatal, fatalCount    float64
}

// cardWatch keeps a GPU entity's record up to date.
type cardWatch struct {
	before  cardReadings
	movedAt int64
	record  *cardRecord
}

const (
	// A card that has fallen off the bus gives no readings, or its exporter repeats the last.
	longestStillness = 120e3
	// For this long after an Xid, work proves nothing: exporters lag, and a dying process still computes.
	xidAftermath = 300e3

	smallestModel = 1 << 30 // bytes; an empty card uses less
)

func (s *Store) cardReadingsOf(seg *segment) cardReadings {
	r := cardReadings{use: -1, memory: -1, heat: -1, power: -1}
	for _, c := range seg.gauges {
		if c.samples == 0 || isUnknown(c.last) {
			continue
		}
		switch ch := &s.channels.list[c.key]; ch.field.Name {
		case "gpu_utilization":
			r.use = max(r.use, c.last)
		case "gpu_memory_used_bytes":
			r.memory = max(r.memory, c.last)
		case "gpu_temperature_celsius":
			r.heat = c.last
		case "gpu_power_watts":
			r.power = c.last
		case "gpu_xid_last":
			if xid.IsFatal(int(c.last)) {
				r.lastFatal = c.last
			}
		case "gpu_xids":
			if x, isFault := xidOfRow(ch.row, c.last); isFault && x.fatal {
				r.fatalCount += x.count
			}
		}
	}
	return r
}

// noteCard takes in the segment of a GPU's good sample.
func (s *Store) noteCard(e *entity, seg *segment, at int64) {
	const workStep = 60e3
	now := s.cardReadingsOf(seg)
	if e.card == nil {
		e.card = &cardWatch{before: now, movedAt: at, record: &cardRecord{}}
	}
	w := e.card
	before, record := w.before, *w.record
	isNewCode := now.lastFatal > 0 && now.lastFatal != before.lastFatal
	if isNewCode || now.fatalCount > before.fatalCount {
		record.xidAt = at
	}
	if now.use != before.use || now.heat != before.heat || now.power != before.power {
		w.movedAt = at
	}
	if now.use > 0 && now.use != before.use && at-record.workedAt >= workStep {
		record.workedAt = at
	}
	wouldMove := now.power > 0 || now.use > 0 // an idle card's temperature can be still for hours
	isFrozen := wouldMove && at-w.movedAt > longestStillness
	record.answers = (now.use >= 0 || now.memory >= 0) && !isFrozen
	record.wasInUse = record.wasInUse || now.use > 0 || now.memory >= smallestModel
	w.before = now
	if record != *w.record {
		w.record = new(record)
	}
}

// cardRecord joins those of the card's sources.
func (d *device) cardRecord() (joined cardRecord) {
	for _, e := range d.entities {
		if its := e.moment.card; its != nil {
			joined.xidAt = max(joined.xidAt, its.xidAt)
			joined.workedAt = max(joined.workedAt, its.workedAt)
			joined.wasInUse = joined.wasInUse || its.wasInUse
			joined.answers = joined.answers || (its.answers && e.hasFigures())
		}
	}
	return joined
}

// hasOutlived reports whether a card works in spite of a fatal Xid. A period asks whether it did throughout.
func (r *reader) hasOutlived(card cardRecord, code int) bool {
	switch {
	case !card.answers:
		return false
	case card.xidAt == 0:
		return card.wasInUse || code == xid.OffBus // one that answers is on the bus
	case r.isPeriod() && r.periodStart < card.xidAt+xidAftermath:
		return false
	}
	return card.workedAt >= card.xidAt+xidAftermath
}
