// Package manpage writes llmtop(1).
package manpage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Of returns one page for all commands, made of their help.
func Of(root *cobra.Command) string {
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	isHidden := func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() }
	commands := slices.DeleteFunc(slices.Clone(root.Commands()), isHidden)

	var page roff
	fmt.Fprintf(&page.Builder, ".TH LLMTOP 1 \"\" \"llmtop %s\" \"User Commands\"\n.nh\n.ad l\n", root.Version)
	fmt.Fprintf(&page.Builder, ".SH NAME\nllmtop \\- %s\n.SH SYNOPSIS\n.nf\n", root.Short)
	page.line(root.Use)
	for _, cmd := range commands {
		page.line("llmtop " + cmd.Use)
	}
	page.WriteString(".fi\n.SH DESCRIPTION\n")
	page.help(root.Long)
	page.WriteString(".SH EXAMPLES\n")
	page.help(root.Example)
	page.WriteString(".SH OPTIONS\n")
	root.LocalFlags().VisitAll(page.flag)
	page.WriteString(".SH COMMANDS\n")
	for _, cmd := range commands {
		page.command(cmd)
	}
	page.WriteString(manualEnd)
	return page.String()
}

const manualEnd = `.SH ENVIRONMENT
.TP
.B LLMTOP_TOKEN
A bearer token for the targets.
.TP
.B LLMTOP_ROOT
In a container, the folder under which the host's proc, sys and dev are mounted.
.TP
.B NO_COLOR
The dashboard uses no colour.
.TP
.BR XDG_CONFIG_HOME ", " XDG_STATE_HOME
Stand in for \(ti/.config and \(ti/.local/state.
.SH FILES
.TP
.I \(ti/.config/llmtop/config.yaml
Defaults for any flag, targets and fleets. The folders themes and engines go beside it.
.TP
.I \(ti/.local/state/llmtop/
Where record writes, and what replay and report read, by default.
.TP
.I /etc/llmtop/config.yaml
The targets of llmtop\-record.service, the packages' flight recorder.
.TP
.I /var/lib/llmtop/
What that service recorded. Play it with: sudo llmtop replay /var/lib/llmtop
.SH EXIT STATUS
0 is done, 1 is that llmtop could not do the job, and 2 is wrong usage or a mistake in one of your files.
llmtop check exits as a monitoring plugin does instead.
.SH SEE ALSO
Press ? in the dashboard for its keys and for what each figure means.
The full manual is in docs/ of the source, and in /usr/share/doc/llmtop/docs/.
`

// roff is the source of a man page.
type roff struct{ strings.Builder }

// Unescaped, these would be typeset as characters that cannot be pasted into a shell.
var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)

// line writes plain text, which \& keeps from being taken for a request.
func (r *roff) line(text string) { fmt.Fprintf(&r.Builder, "\\&%s\n", roffEscapes.Replace(text)) }

// help writes a help text. An indented line is an item, then two spaces, then its meaning.
func (r *roff) help(text string) {
	inProse := false
	for line := range strings.Lines(text) {
		words := strings.TrimSpace(line)
		isProse := words != "" && line[0] != ' '
		switch {
		case isProse:
			if !inProse {
				r.WriteString(".PP\n")
			}
			r.line(words)
		case words != "":
			item, meaning, _ := strings.Cut(words, "  ")
			fmt.Fprintf(&r.Builder, ".TP\n\\fB%s\\fR\n", roffEscapes.Replace(item))
			r.line(strings.TrimSpace(meaning))
		}
		inProse = isProse
	}
}

func (r *roff) flag(f *pflag.Flag) {
	if f.Hidden {
		return
	}
	name := "--" + f.Name
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	value, usage := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	fmt.Fprintf(&r.Builder, ".TP\n\\fB%s\\fR \\fI%s\\fR\n", roffEscapes.Replace(name), roffEscapes.Replace(value))
	r.line(usage)
}

// command describes the flags that are a command's own, and only names those that it shares with the root.
func (r *roff) command(cmd *cobra.Command) {
	fmt.Fprintf(&r.Builder, ".SS llmtop %s\n", roffEscapes.Replace(cmd.Use))
	if cmd.Long == "" {
		r.help(cmd.Short + ".")
	}
	r.help(cmd.Long)
	r.help(cmd.Example)
	for _, sub := range cmd.Commands() {
		r.help("  " + sub.CommandPath() + "  " + sub.Short)
	}
	var shared []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if twin := cmd.Root().Flags().Lookup(f.Name); twin != nil && twin.Usage == f.Usage && twin.DefValue == f.DefValue {
			shared = append(shared, "--"+f.Name)
		} else {
			r.flag(f)
		}
	})
	if len(shared) > 0 {
		r.help("As under OPTIONS: " + strings.Join(shared, ", ") + ".")
	}
}
