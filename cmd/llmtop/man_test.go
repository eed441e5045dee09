package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/internal/output/manpage"
)

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	root := rootCommand(&configuration{})
	page := strings.ReplaceAll(manpage.Of(root), `\-`, "-")
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Hidden {
			continue
		}
		heading := ".SS llmtop " + cmd.Name()
		if cmd == root {
			heading = ".SH OPTIONS"
		}
		_, section, found := strings.Cut(page, heading)
		if !found {
			t.Errorf("no %q", heading)
		}
		section, _, _ = strings.Cut(section, "\n.S")
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !strings.Contains(section, "--"+f.Name) {
				t.Errorf("%q lacks --%s", heading, f.Name)
			}
		})
	}
}
