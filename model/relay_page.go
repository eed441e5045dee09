package model

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

// mostOrigins is the limit on the servers and exporters of one page, and the same as that on targets.
const mostOrigins = 20_000

const bytesPerPosition, bytesPerOrigin = 4, 500

// Relays add these series about each origin.
const (
	upSeries     = "up"                // 0 if the relay cannot scrape it
	pushedSeries = "push_time_seconds" // Pushgateway's; its labels are those that tell origins apart
)

// relayPage is a page that a relay has put together from those of several origins.
type relayPage struct {
	catalog *Catalog  // by which it was divided
	origins []*origin // none if it is an ordinary page
	own     *origin   // the series of no origin, if they are a known engine's
	tooMany bool
	size    int // in memory
}

// origin is one server's or exporter's share of a relay's page.
type origin struct {
	key       string // tells it from the others on the page
	labels    Labels // that all its series have
	layout    *Layout
	hash      uint64  // is the same for equal layouts
	positions []int32 // on the relay's page, for each series of layout
	isKnown   bool    // it has a known engine's series
	isServer  bool    // and those are an instance's
}

// divided returns a layout as a relay's page. It is worked out once.
func (c *Catalog) divided(l *Layout) *relayPage {
	page := l.relay.Load()
	if page == nil || page.catalog != c {
		page = c.divide(l)
		l.relay.Store(page)
	}
	return page
}

func (c *Catalog) divide(l *Layout) *relayPage {
	page := &relayPage{catalog: c}
	if !slices.ContainsFunc(l.series, hasOriginLabel) {
		return page
	}
	d := divider{catalog: c, layout: l, namings: c.namingsOf(l), shared: map[uint64]*origin{}, texts: map[string]string{}}
	d.findLabels()
	keys, groups := d.group()
	if len(keys) > mostOrigins {
		page.tooMany = true
		return page
	}
	own := d.newOrigin("", groups[""], nil)
	if own.isKnown {
		page.own = own
	}
	if len(keys) == 0 { // as on an exporter's page that names pods: all of it is its own, and needs no copy
		own.layout = l
		page.size = bytesPerPosition * len(own.positions)
		return page
	}
	var borrowed []int32
	if len(keys) == 1 && page.own == nil {
		borrowed = d.ofTheEngines(groups[""])
	}
	for _, key := range keys {
		page.origins = append(page.origins, d.newOrigin(key, d.ofOneJob(groups[key]), borrowed))
	}
	page.size = d.size
	return page
}

// divider divides one page.
type divider struct {
	catalog *Catalog
	layout  *Layout
	namings []naming

	keyLabels []string // tell origins apart
	dropped   []string // the origins' own pages do without these, so that replicas share a layout

	shared map[uint64]*origin // the first with each hash
	texts  map[string]string  // copies, so that no origin's layout holds on to the relay's page
	size   int
}

// findLabels picks the relays' labels that mark the page's engines. A label that an engine file reads keeps that meaning.
func (d *divider) findLabels() {
	marking := slices.Concat(d.layout.byName[upSeries], d.layout.byName[pushedSeries])
	for _, n := range d.namings {
		marking = append(marking, n.markers()...)
	}
	present := map[string]bool{}
	for _, position := range marking {
		for _, label := range d.layout.series[position].Labels {
			present[label.Name] = present[label.Name] || label.Value != ""
		}
	}
	isFree := func(name string) bool {
		return present[name] && !slices.ContainsFunc(d.namings, func(n naming) bool { return n.engine.readsLabel(name) })
	}
	candidates := slices.Clone(originLabels)
	if !slices.ContainsFunc(addressLabels, isFree) {
		candidates = append(candidates, podLabels...)
	}
	for _, name := range slices.Concat(candidates, d.groupingLabels()) {
		if isFree(name) && !slices.Contains(d.keyLabels, name) {
			d.keyLabels = append(d.keyLabels, name)
		}
	}
	d.dropped = slices.Concat(d.keyLabels, podLabels, hostLabels, []string{replicaLabel})
	d.dropped = slices.DeleteFunc(d.dropped, func(name string) bool { return !isFree(name) })
}

// groupingLabels returns the labels under which pages were pushed to a Pushgateway.
func (d *divider) groupingLabels() []string {
	const most = 16
	names := map[string]bool{}
	for _, position := range d.layout.byName[pushedSeries] {
		for _, label := range d.layout.series[position].Labels {
			names[label.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))[:min(len(names), most)]
}

// group sorts the series by origin. The relay's own have the key "", which keys leaves out.
func (d *divider) group() (keys []string, groups map[string][]int32) {
	groups = map[string][]int32{}
	for position, series := range d.layout.series {
		key := originKey(series, d.keyLabels)
		if key != "" && groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], int32(position))
	}
	slices.SortFunc(keys, compareNatural)
	return keys, groups
}

// ofOneJob keeps the series of the job that has the most, since two jobs can scrape one address.
func (d *divider) ofOneJob(positions []int32) []int32 {
	jobOf := func(position int32) string { return d.layout.series[position].label("job") }
	counts := map[string]int{}
	for _, position := range positions {
		counts[jobOf(position)]++
	}
	if len(counts) == 1 || !slices.Contains(d.keyLabels, "job") {
		return positions
	}
	job := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	return slices.DeleteFunc(positions, func(position int32) bool { return jobOf(position) != job })
}

// ofTheEngines keeps the series that the page's engines read. A server that is alone on its page may have labelled only
// some of its series itself. The start time is left out all the same, since it may be a relay's.
func (d *divider) ofTheEngines(positions []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(positions), func(position int32) bool {
		name := d.layout.series[position].Name
		isRead := isOwnSeries(name) || slices.ContainsFunc(d.namings, func(n naming) bool { return n.engine.names[name] })
		return !isRead || strings.HasPrefix(name, "process_")
	})
}

func (d *divider) newOrigin(key string, positions, borrowed []int32) *origin {
	o := &origin{key: Printable(key), labels: d.commonLabels(positions), positions: append(positions, borrowed...)}
	d.size += bytesPerOrigin + bytesPerPosition*len(o.positions)
	var hash maphash.Hash
	hash.SetSeed(identitySeed)
	for _, position := range o.positions {
		maphash.WriteComparable(&hash, d.layout.series[position].identity(d.dropped...))
	}
	o.hash = hash.Sum64()

	if first := d.shared[o.hash]; first != nil {
		o.layout, o.isKnown, o.isServer = first.layout, first.isKnown, first.isServer
		return o
	}
	d.shared[o.hash] = o
	o.layout = d.layoutOf(o.positions)
	d.size += o.layout.size
	for _, n := range d.catalog.namingsOf(o.layout) {
		o.isKnown = true
		o.isServer = o.isServer || n.engine.entityType == instanceEntity
	}
	return o
}

func (d *divider) layoutOf(positions []int32) *Layout {
	all := make([]Series, len(positions))
	for i, position := range positions {
		series := d.layout.series[position]
		all[i] = Series{Name: d.copyOf(series.Name), Type: d.copyOf(series.Type)}
		for _, label := range series.Labels {
			if !slices.Contains(d.dropped, label.Name) {
				all[i].Labels = append(all[i].Labels, Label{Name: d.copyOf(label.Name), Value: d.copyOf(label.Value)})
			}
		}
	}
	return NewLayout(all)
}

func (d *divider) copyOf(text string) string {
	copied, ok := d.texts[text]
	if !ok {
		copied = strings.Clone(text)
		d.texts[copied] = copied
	}
	return copied
}

// commonLabels returns the labels that all of an origin's series have, and those of OpenTelemetry's target_info.
func (d *divider) commonLabels(positions []int32) Labels {
	if len(positions) == 0 {
		return Labels{}
	}
	common := slices.Clone(d.layout.series[positions[0]].Labels)
	labels := map[string]string{}
	for _, position := range positions {
		series := d.layout.series[position]
		common = slices.DeleteFunc(common, func(label Label) bool { return !slices.Contains(series.Labels, label) })
		if series.Name == "target_info" {
			for _, label := range series.Labels {
				labels[label.Name] = label.Value
			}
		}
	}
	for _, label := range common {
		isTheServers := func(n naming) bool { return n.engine.entityType == instanceEntity && n.engine.readsLabel(label.Name) }
		if !slices.ContainsFunc(d.namings, isTheServers) {
			labels[label.Name] = label.Value
		}
	}
	return NewLabels(withUsualNames(labels))
}
