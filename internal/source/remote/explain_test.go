package remote

import (
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

func TestFailedLoginsAreExplained(t *testing.T) {
	for _, c := range []struct {
		said  string
		state model.State
		cause string
	}{
		{"Host key verification failed.\r\n", model.Down, "connect once by hand with `ssh -p 2222 gpu1`"},
		{"@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\r\nHost key verification failed.\r\n", model.Down, "has changed"},
		{"Welcome\nada@gpu1: Permission denied (publickey,password).\r\n", model.Denied, "ssh: Permission denied (publickey,password); "},
		{"ssh: connect to host gpu1 port 2222: Permission denied\r\n", model.Down, "ssh: connect to host gpu1"},
		{
			"ssh: Could not resolve hostname jump: Name or service not known\r\n" +
				"kex_exchange_identification: Connection closed by remote host\r\nConnection closed by UNKNOWN port 65535\r\n",
			model.Down, "ssh: Could not resolve hostname jump: Name or service not known; ",
		},
		{"\x1b[2Jgone\n", model.Down, "gone; "},
		{"", model.Down, "no reason given"},
	} {
		state, cause := explainLogin(login{host: "gpu1", port: "2222"}, c.said)
		if state != c.state || !strings.Contains(cause, c.cause) || strings.ContainsAny(cause, "\x1b\r\n") {
			t.Errorf("%q gives %s: %q", c.said, state, cause)
		}
	}
}

func TestLogKeepsOnlyItsEnd(t *testing.T) {
	var l log
	_, _ = l.Write(make([]byte, 3*mostLogBytes))
	mark := l.mark()
	_, _ = l.Write([]byte("latest"))
	if l.since(mark) != "latest" || len(l.since(0)) != mostLogBytes {
		t.Errorf("got %q since the mark, and %d bytes in all", l.since(mark), len(l.since(0)))
	}
}
