package model

// channel is one thing that history keeps a number for: a field, perhaps narrowed to a part, a row, a bucket or a quantile.
type channel struct {
	field     *Field
	part, row string
	low, high float64 // of a bucket
	quantile  float64 // of a percentile that the server reports
	use       channelUse
}

// channelUse tells apart the two channels of a rate that a tracker estimates as it happens, and that a counter counts later.
type channelUse uint8

const (
	everywhere channelUse = iota
	inWindows             // the tracker's
	inPeriods             // the counter's
)

// channelTable gives each channel a small key, the same for every entity.
type channelTable struct {
	list       []channel // by key
	keys       map[channel]uint32
	beforePage int // how many there were before the page that is being bound
}

func newChannelTable() *channelTable { return &channelTable{keys: map[channel]uint32{}} }

// Keys are never freed, so labels that keep changing must not fill memory.
const (
	mostChannelsForDetail  = 100_000 // past this, new rows and parts are refused
	mostChannelsForBuckets = 200_000 // past this, so are new buckets
	mostNewChannelsAPage   = 20_000  // so that no one page takes all the room for buckets
)

func (t *channelTable) beginPage() { t.beforePage = len(t.list) }

// key returns a channel's key, and gives it one if it is new and there is room.
func (t *channelTable) key(ch channel) (uint32, bool) {
	if key, ok := t.keys[ch]; ok {
		return key, true
	}
	if !t.hasRoomFor(ch) {
		return 0, false
	}
	key := uint32(len(t.list))
	t.keys[ch] = key
	t.list = append(t.list, ch)
	return key, true
}

func (t *channelTable) hasRoomFor(ch channel) bool {
	count := len(t.list)
	isDetail := ch.part != whole || ch.row != ""
	if isDetail && count >= mostChannelsForDetail {
		return false
	}
	isBucket := ch.high > 0
	return !isBucket || (count < mostChannelsForBuckets && count-t.beforePage < mostNewChannelsAPage)
}

// fieldKey returns the key of a field as a whole, if any page has given it.
func (t *channelTable) fieldKey(field *Field) (uint32, bool) {
	key, ok := t.keys[channel{field: field}]
	return key, ok
}
