package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	root := rootCommand(&configuration{})
	page := strings.ReplaceAll(manual(root), `\-`, "-")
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

func TestHelpBecomesRoff(t *testing.T) {
	var page roff
	page.help("Its\n.hidden files, in ~\\x\n\n  llmtop -d 2 'gpu[1-2]'    two servers")
	want := `.PP
\&Its
\&.hidden files, in \(ti\ex
.TP
\fBllmtop \-d 2 \(aqgpu[1\-2]\(aq\fR
\&two servers
`
	if page.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &page, want)
	}
}
