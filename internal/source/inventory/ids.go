package inventory

import (
	"strings"

	"github.com/llmtop/llmtop/internal/source/discover"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/scrape"
)

// ListedIDs returns the ids that a target's servers have, if those are known without looking for them. It contacts nothing.
func ListedIDs(t config.Target) (ids []string) {
	if t.Name != "" {
		return []string{t.Name}
	}
	texts, err := discover.Expand(strings.TrimSpace(t.URL))
	if err != nil {
		return nil
	}
	targets, _ := scrape.ParseTargets(texts) // the forms that stand for many are no addresses
	for _, target := range targets {
		ids = append(ids, target.ID())
	}
	return ids
}
