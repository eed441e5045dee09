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

// statedOrigin is what the file's summaries say. Those of the first release say nothing.
func (f *file) statedOrigin() (o origin) {
	for _, c := range f.chunks {
		o |= c.origin
	}
	return o
}

// origin goes by the file's first page if its summaries do not tell.
func (f *file) origin() origin {
	if stated := f.statedOrigin(); stated != 0 {
		return stated
	}
	for i := 0; i < len(f.chunks) && f.peeked == 0; i++ {
		if c := f.chunks[i]; !c.listsEpisodes {
			f.peeked = f.peek(c)
		}
	}
	return f.peeked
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
