package diagnose_test

import (
	"sync"
	"testing"

	"github.com/llmtop/llmtop/internal/dev/truth"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

var catalog = sync.OnceValue(func() *model.Catalog {
	c, err := model.NewCatalog()
	if err != nil {
		panic(err)
	}
	return c
})

// examination collects the warnings that some samples raise.
type examination struct {
	*diagnose.Store
	changes truth.Log
}

func newExamination(o diagnose.Options) *examination {
	e := &examination{}
	o.OnChange = e.changes.Note
	e.Store = diagnose.New(model.NewStore(catalog(), 64<<20), catalog(), o)
	return e
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
