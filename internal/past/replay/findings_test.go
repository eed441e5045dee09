package replay

import (
	"fmt"
	"slices"
	"testing"

	"github.com/llmtop/llmtop/model"
)

// failingCards is a server's exporter, two of whose cards get a fatal Xid: one at 100 s and one at 400 s.
func failingCards(i int) (page string) {
	for card, from := range []int{100, 400} {
		xid := 0
		if i >= from {
			xid = 48
		}
		page += fmt.Sprintf("DCGM_FI_DEV_GPU_TEMP{UUID=\"GPU-%d\",gpu=\"%[1]d\"} 60\n", card)
		page += fmt.Sprintf("DCGM_FI_DEV_XID_ERRORS{UUID=\"GPU-%d\",gpu=\"%[1]d\"} %d\n", card, xid)
	}
	return page
}

// testdata/two-cards.llmtop is the same script, as the first release recorded it.
func TestEachCardsFaultKeepsItsOwnDate(t *testing.T) {
	for _, path := range []string{recordRun(t, t.TempDir(), 0, 2000, script{"d": failingCards}), "testdata/two-cards.llmtop"} {
		p := open(t, path, builtinCatalog(t))
		var replayed, reported []string
		for _, f := range p.Snapshot(model.Question{At: second(2000)}).Findings {
			replayed = append(replayed, fmt.Sprint(f.Detail[:len("card 0")], " ", f.Since.Sub(origin)))
		}
		for _, e := range wantReport(t, p, second(1900), second(2000)).Episodes {
			reported = append(reported, fmt.Sprint(e.Detail[:len("card 0")], " ", e.Since.Sub(origin)))
		}
		if want := []string{"card 0 1m40s", "card 1 6m40s"}; !slices.Equal(replayed, want) || !slices.Equal(reported, want) {
			t.Errorf("%s: replay has %q and the report %q, want %q", path, replayed, reported, want)
		}
	}
}
