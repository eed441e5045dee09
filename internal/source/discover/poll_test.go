package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/llmtop/llmtop/scrape"
)

func TestOnlyChangesAreTold(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	looks := []string{"", "", "a:1", "a:1", "fail", "fail", "a:1", "u:new@a:1"}
	var told []string
	find := poll(0, func(context.Context) ([]scrape.Target, error) {
		if len(looks) == 0 {
			cancel()
			return nil, ctx.Err()
		}
		look := looks[0]
		looks = looks[1:]
		switch look {
		case "":
			return nil, nil
		case "fail":
			return nil, errors.New(look)
		}
		return scrape.ParseTargets([]string{look})
	})
	find(ctx, func(targets []scrape.Target, err error) { told = append(told, fmt.Sprint(len(targets), err)) })
	if want := []string{"0 <nil>", "1 <nil>", "0 fail", "1 <nil>", "1 <nil>"}; !slices.Equal(told, want) {
		t.Errorf("told %q, want %q", told, want)
	}
}
