package sim

// A layout is a metrics page with its text worked out in advance, so that
// writing it from a state E only copies text and formats numbers.
type layout[E any] struct {
	dialect
	parts []func(dst []byte, e E) []byte
}

func newLayout[E any](d dialect) *layout[E] {
	l := &layout[E]{dialect: d}
	l.text("# This page is simulated by llmtop. No real server is behind it.\n")
	l.family("llmtop_simulated", "gauge", "Marks a simulated server.")
	l.text("llmtop_simulated 1\n")
	return l
}

func (l *layout[E]) appendPage(dst []byte, e E) []byte {
	for _, part := range l.parts {
		dst = part(dst, e)
	}
	return dst
}

func (l *layout[E]) text(s string) {
	l.parts = append(l.parts, func(dst []byte, _ E) []byte { return append(dst, s...) })
}

func (l *layout[E]) family(name, kind, help string) {
	l.text("# HELP " + name + " " + help + "\n# TYPE " + name + " " + kind + "\n")
}

func (l *layout[E]) appendLine(dst []byte, prefix string, v float64) []byte {
	return append(l.appendNumber(append(dst, prefix...), v), '\n')
}

func (l *layout[E]) constant(name string, ls labels, v float64) {
	l.text(string(l.appendLine(nil, l.linePrefix(name, ls), v)))
}

func (l *layout[E]) sample(name string, ls labels, value func(E) float64) {
	prefix := l.linePrefix(name, ls)
	l.parts = append(l.parts, func(dst []byte, e E) []byte {
		return l.appendLine(dst, prefix, value(e))
	})
}

// lateSample is a series that is absent until it first moves.
func (l *layout[E]) lateSample(name string, ls labels, value func(E) float64) {
	prefix := l.linePrefix(name, ls)
	l.parts = append(l.parts, func(dst []byte, e E) []byte {
		if v := value(e); v != 0 {
			return l.appendLine(dst, prefix, v)
		}
		return dst
	})
}

func (l *layout[E]) buckets(name string, ls labels, bounds []float64, get func(E) *histogram) {
	var prefixes []string
	for _, bound := range bounds {
		le := string(l.appendNumber(nil, bound))
		prefixes = append(prefixes, l.linePrefix(name+"_bucket", ls.with("le", le)))
	}
	prefixes = append(prefixes, l.linePrefix(name+"_bucket", ls.with("le", "+Inf")))
	sumPrefix, countPrefix := l.linePrefix(name+"_sum", ls), l.linePrefix(name+"_count", ls)

	l.parts = append(l.parts, func(dst []byte, e E) []byte {
		h := get(e)
		count := 0
		for i, prefix := range prefixes {
			count += h.counts[i]
			dst = l.appendLine(dst, prefix, float64(count))
		}
		dst = l.appendLine(dst, sumPrefix, h.sum)
		return l.appendLine(dst, countPrefix, float64(count))
	})
}

// gauge, counter and histogram each add a family of one series.

func (l *layout[E]) gauge(name, help string, ls labels, value func(E) float64) {
	l.family(name, "gauge", help)
	l.sample(name, ls, value)
}

func (l *layout[E]) counter(name, help string, ls labels, value func(E) float64) {
	l.family(name, "counter", help)
	l.sample(name, ls, value)
}

func (l *layout[E]) histogram(name, help string, ls labels, bounds []float64, get func(E) *histogram) {
	l.family(name, "histogram", help)
	l.buckets(name, ls, bounds, get)
}
