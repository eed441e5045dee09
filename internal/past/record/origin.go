package record

import "github.com/llmtop/llmtop/model"

// origin says what kinds of server some samples are of. It is 0 if none gave a page.
type origin uint64

const (
	ofReal origin = 1 << iota
	ofSimulated
)

// originOf passes over llmtop's own readers of this machine, which run beside a simulator too.
func originOf(s model.Sample) origin {
	switch {
	case s.State != model.Up || s.Target.DevicesOnly || len(s.Values) == 0:
		return 0
	case s.Layout.Simulated():
		return ofSimulated
	}
	return ofReal
}

func (o origin) hasReal() bool { return o&ofReal != 0 }

func (o origin) onlySimulated() bool { return o == ofSimulated }

// origin is what the file's summaries say. Those of the first release do not, and then its first page tells.
func (f *file) origin() (o origin) {
	for _, c := range f.chunks {
		o |= c.origin
	}
	for ; o == 0 && f.firstPage == 0 && f.peeked < len(f.chunks); f.peeked++ {
		if c := f.chunks[f.peeked]; !c.listsEpisodes {
			f.firstPage = f.peek(c)
		}
	}
	return o | f.firstPage
}

// lastOrigin reads only the file's last summary.
func (f *file) lastOrigin() origin {
	handle, _, err := f.open()
	if err != nil {
		return 0
	}
	defer func() { _ = handle.Close() }()
	b, _ := region{start: headerSize, end: f.info.Size()}.lastSummary(handle)
	_, packed := splitLinks(b.payload)
	s, _ := decodeSummary(packed)
	return s.origin
}

func (f *file) peek(c *chunk) (o origin) {
	cur := f.openCursor(c, false)
	if cur == nil {
		return 0
	}
	defer cur.close()
	for o == 0 && cur.advance() {
		o = originOf(cur.sample)
	}
	return o
}

// withoutSimulated leaves out the simulated files if any other is real, so that they never add to real totals.
func withoutSimulated(files []*file) (kept, simulated []*file) {
	if len(files) < 2 {
		return files, nil
	}
	anyReal := false
	for _, f := range files {
		o := f.origin()
		anyReal = anyReal || o.hasReal()
		if o.onlySimulated() {
			simulated = append(simulated, f)
		} else {
			kept = append(kept, f)
		}
	}
	if !anyReal {
		return files, nil
	}
	return kept, simulated
}
