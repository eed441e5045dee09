package model

// channel is one thing that history keeps a number for: a field, perhaps narrowed to a part, a row, a bucket or a quantile.
type channel struct {
	field     *Field
	part, row string
	low, high float64 // of a bucket
	quantile  float64 // of a percentile that the server reports
	use       channelUse
}

// channelUse tells apart the channels of one figure. A rate has two where a tracker estimates it as it happens,
// and a counter counts it later.
type channelUse uint8

const (
	everywhere channelUse = iota
	inWindows             // the tracker's
	inPeriods             // the counter's
	asDoubt               // it adds nothing to the figure, but any increase makes that an estimate
)

// isNamedByPage reports whether the channel is of a part, a row or a bucket, of which pages can name ever new ones.
func (ch channel) isNamedByPage() bool { return ch.part != whole || ch.row != "" || ch.high > 0 }

func (ch channel) size() int {
	const inListAndMap = 256
	return inListAndMap + len(ch.part) + len(ch.row)
}

// channelTable gives each channel a small key, the same for every entity.
type channelTable struct {
	list      []channel // by key; one that is free has no field
	keys      map[channel]uint32
	given     map[*Field]bool // the fields that have ever had a channel
	free      []uint32
	bytes     int
	newOnPage int // on the page that is being bound

	sweeps     int // a plan from before the latest may hold keys that now mean something else
	afterSweep int // the bytes that the latest left
}

func newChannelTable() *channelTable {
	return &channelTable{keys: map[channel]uint32{}, given: map[*Field]bool{}}
}

const (
	mostChannels         = 200_000
	mostNewChannelsAPage = 20_000
	// A page gets so many new ones even from a full table, so that others cannot cost an ordinary server its figures.
	assuredChannelsAPage = 2000
)

func (t *channelTable) beginPage() { t.newOnPage = 0 }

// key returns a channel's key, and gives it one if it is new and there is room.
func (t *channelTable) key(ch channel) (uint32, bool) {
	if key, ok := t.keys[ch]; ok {
		return key, true
	}
	if ch.isNamedByPage() && !t.hasRoom() {
		return 0, false
	}
	key := t.unusedKey()
	t.keys[ch] = key
	t.given[ch.field] = true
	t.list[key] = ch
	t.bytes += ch.size()
	t.newOnPage++
	return key, true
}

func (t *channelTable) hasRoom() bool {
	if len(t.keys) >= mostChannels {
		return t.newOnPage < assuredChannelsAPage
	}
	return t.newOnPage < mostNewChannelsAPage
}

func (t *channelTable) unusedKey() uint32 {
	if len(t.free) == 0 {
		t.list = append(t.list, channel{})
		return uint32(len(t.list) - 1)
	}
	key := t.free[0]
	t.free = t.free[1:]
	return key
}

// keepOnly frees the keys of all other channels.
func (t *channelTable) keepOnly(kept []bool) {
	t.keys = map[channel]uint32{} // a map does not shrink
	t.free = nil
	t.bytes = 0
	for key, ch := range t.list {
		if kept[key] {
			t.keys[ch] = uint32(key)
			t.bytes += ch.size()
		} else {
			t.list[key] = channel{}
			t.free = append(t.free, uint32(key))
		}
	}
	t.sweeps++
	t.afterSweep = t.bytes
}

// fieldKey returns the key of a field as a whole, if any page has given it.
func (t *channelTable) fieldKey(field *Field) (uint32, bool) {
	key, ok := t.keys[channel{field: field}]
	return key, ok
}
