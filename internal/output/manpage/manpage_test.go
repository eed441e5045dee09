package manpage

import "testing"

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
