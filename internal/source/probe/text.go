package probe

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/llmtop/llmtop/model"
)

// Text sets the client's figures beside the server's, each with what it covers.
func (r Result) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", strings.Join(strings.Fields(r.Target+" "+r.Model+" "+r.Path), "  "))
	took := model.Seconds.Format(r.Duration)
	fmt.Fprintf(&text, "Client  %d requests in %s, %d at a time; %d failed\n", r.Requests, took, r.Concurrency, r.Failed)
	for _, f := range r.Failures {
		fmt.Fprintf(&text, "        %d x %s\n", f.Count, f.Error)
	}
	if r.TTFT == nil {
		return text.String()
	}
	tokens := lengths(r.InputLength, r.OutputLength)
	fmt.Fprintf(&text, "        %s (max_tokens %d); each prompt starts at random, to miss the prefix cache\n", tokens, r.MaxTokens)
	if len(r.Estimated) > 0 {
		text.WriteString("        the server gave no usage, so each chunk counts as one token\n")
	}
	fmt.Fprintf(&text, "Server  %s\n\n", r.Server.workload())
	r.writeTable(&text)
	if r.Server.hasLatencies() {
		text.WriteString("\nThe two sides differ in boundary, and the server's cover all its clients, " +
			"so one cannot be subtracted from the other.\n")
	}
	return text.String()
}

func (s Server) hasLatencies() bool { return cmp.Or(s.TTFT, s.ITL, s.TPOT, s.E2E) != nil }

func (s Server) workload() string {
	switch {
	case s.Error != "":
		return "no figures; " + s.Error
	case !s.hasLatencies():
		return s.Engine + " gave no latencies for this span"
	}
	text := s.Engine + ", all requests in the same span"
	if s.Simulated {
		text = "simulated " + text
	}
	if s.Concurrency != nil {
		text += fmt.Sprintf(", %.1f at a time as sampled", *s.Concurrency)
	}
	if s.InputLength == nil && s.OutputLength == nil {
		return text
	}
	return text + "\n        " + lengths(s.InputLength, s.OutputLength)
}

func lengths(input, output *Distribution) string {
	mean := func(d *Distribution) string {
		if d == nil {
			return "unknown"
		}
		return fmt.Sprintf("%.0f", d.mean.Number)
	}
	return "mean tokens in " + mean(input) + ", out " + mean(output)
}

func (r Result) writeTable(text *strings.Builder) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // a Builder cannot fail
	tpotBoundary := "each request's decode time over its tokens"
	if tpot := r.Server.TPOT; tpot != nil && tpot.mean.Mark == model.Estimate {
		tpotBoundary = "all decode time over all tokens; COUNT may be of tokens"
	}
	row("", "AT", "COUNT", "MEAN", "P50", "P90", "P95", "P99", "BOUNDARY")
	for _, line := range []struct {
		name     string
		at       model.Where
		figures  *Distribution
		boundary string
	}{
		{name: "TTFT", at: model.AtClient, figures: r.TTFT, boundary: "request sent to first output token"},
		{name: "TTFT", at: model.InEngine, figures: r.Server.TTFT, boundary: "arrival in the engine to first token"},
		{name: "ITL", at: model.AtClient, figures: r.ITL, boundary: "each request's (E2E - TTFT) / (tokens - 1)"},
		{name: "ITL", at: model.InEngine, figures: r.Server.ITL, boundary: "each gap between two outputs"},
		{name: "TPOT", at: model.InEngine, figures: r.Server.TPOT, boundary: tpotBoundary},
		{name: "E2E", at: model.AtClient, figures: r.E2E, boundary: "request sent to last output token"},
		{name: "E2E", at: model.InEngine, figures: r.Server.E2E, boundary: "arrival in the engine to last token"},
	} {
		d := line.figures
		if d == nil && line.at == model.InEngine {
			continue
		}
		d = cmp.Or(d, &Distribution{})
		cells := []string{line.name, string(line.at), fmt.Sprintf("%.0f", d.count)}
		for _, v := range append([]model.Value{d.mean}, d.percentiles[:]...) {
			cells = append(cells, cmp.Or(v.Format(model.Seconds), "-"))
		}
		row(append(cells, line.boundary)...)
	}
	_ = table.Flush()
}
