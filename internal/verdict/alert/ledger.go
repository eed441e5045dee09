package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/llmtop/llmtop/internal/text/smallfile"
	"github.com/llmtop/llmtop/model"
)

// Ledger keeps the alerts that are firing in a file, so that a recorder which is started again can still clear them.
type Ledger struct {
	path string
	// Left are those that the last run fired and did not clear.
	Left   []Alert
	firing map[subject]Alert
}

// OpenLedger reads the file, which need not exist. With an error, the ledger works and starts empty.
func OpenLedger(path string) (*Ledger, error) {
	l := &Ledger{path: path, firing: map[subject]Alert{}}
	text, err := smallfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	var entries []ledgerEntry
	if err == nil {
		err = json.Unmarshal(text, &entries)
	}
	if err != nil {
		return l, fmt.Errorf("alerts that the last run left firing cannot be cleared, as %s cannot be read: %w", path, err)
	}
	for _, entry := range entries {
		a := entry.Alert
		a.Labels = model.NewLabels(entry.Labels)
		l.Left = append(l.Left, a)
		l.firing[a.subject()] = a
	}
	return l, nil
}

type ledgerEntry struct {
	Alert
	Labels map[string]string
}

// Sink keeps the file up to date.
func (l *Ledger) Sink() Sink {
	return Sink{name: "the list of firing alerts", batch: queueLimit, attempts: 1, deliver: l.deliver}
}

func (l *Ledger) deliver(_ context.Context, batch []Alert) error {
	for _, a := range batch {
		delete(l.firing, a.subject())
		if a.Firing {
			l.firing[a.subject()] = a
		}
	}
	var entries []ledgerEntry
	for _, a := range l.firing {
		entries = append(entries, ledgerEntry{Alert: a, Labels: maps.Collect(a.Labels.All())})
	}
	text, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	draft := l.path + ".new"
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, l.path)
}
