package model_test

import (
	"math"
	"testing"

	"github.com/llmtop/llmtop/model"
)

// FuzzColumns checks that what is accepted as a column, a filter or an objective can be shown, and means the same when read again.
func FuzzColumns(f *testing.F) {
	for _, seed := range []string{
		"ttft.p99.9", "-gpu_utilization.worst", "label.pool", "itl.within50ms",
		`model="q*|l?" and state!~'d.*' && ttft>2 s`,
		"qwen waiting >= 1.5k, engine!=vllm", "ttft=500ms@99%, input_length=2k",
	} {
		f.Add(seed)
	}
	catalog := builtinCatalog(f)
	f.Fuzz(func(t *testing.T, text string) {
		var columns []model.Column
		if order, err := catalog.Order(text); err == nil {
			columns = append(columns, order.Column)
		}
		if filter, err := catalog.Filter(text); err == nil {
			columns = append(columns, filter.Columns()...)
			filter.Apply([]model.Instance{{}})
		}
		objectives, _ := catalog.Objectives(text)
		for _, o := range objectives {
			if possible := o.Limit > 0 && o.Limit < math.Inf(1) && o.Goal > 0 && o.Goal <= 1; !possible {
				t.Errorf("%v has the limit %v and the goal %v", o, o.Limit, o.Goal)
			}
			columns = append(columns, o.Within)
		}
		for _, c := range columns {
			again, err := catalog.Column(c.Name())
			described := c.Header() != "" && c.Title() != "" && c.Help() != ""
			if err != nil || again != c || !described {
				t.Errorf("%#v is read again as %#v (%v)", c, again, err)
			}
		}
	})
}
