package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var errorsRule = rule{
	id:          findingid.Errors,
	severity:    warning,
	firesAfter:  4 * time.Second,
	clearsAfter: 16 * time.Second,
	worstBy:     highest("error_share"),
	detect:      failing,
}

const (
	fewestErrors       = 3
	worryingErrorShare = 0.05 // half of it keeps an open finding open
	criticalErrorShare = 0.5
)

func failing(p *patient, open bool) *model.Finding {
	hasErrors := func(r reading) bool { return r.figures[failed] > 0 || r.figures[httpFailed] > 0 }
	if !open && !slices.ContainsFunc(p.recent, hasErrors) {
		return nil
	}
	leastShare := worryingErrorShare
	if open {
		leastShare /= 2
	}
	for _, span := range p.spans() {
		rs := p.pooled(span)
		// A 5xx answer can be a failed request too, so they do not add.
		rate := max(firstKnown(rs.mean(failed), 0), firstKnown(rs.mean(httpFailed), 0))
		count := rate * rs.span().Seconds()
		// Not every engine counts a rejected request as one that ended.
		share := rate / max(firstKnown(rs.mean(ended), 0), rate)
		if count < fewestErrors || share < leastShare {
			continue
		}
		f := &model.Finding{
			Title:  "Requests fail",
			Detail: fmt.Sprintf("%s of them, %s a second", model.Share.Format(share), model.PerSecond.Format(rate)),
			Advice: "Read the server's log; the Engine view shows how requests ended, and HTTP answers by path and status.",
		}
		if share >= criticalErrorShare {
			f.Severity = critical
		}
		add(f, "error_share", share, model.Share)
		p.cite(f, failed, httpFailed, ended)
		return f
	}
	return nil
}
