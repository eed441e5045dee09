package remote

import (
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

func TestFailedLoginsAreExplained(t *testing.T) {
	for _, c := range []struct {
		said   string
		denied bool
		cause  string
	}{
		{said: "Host key verification failed.\r\n", cause: "connect once by hand with `ssh -p 2222 gpu1`"},
		{said: "@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\r\nHost key verification failed.\r\n", cause: "has changed"},
		{
			said:   "Welcome\nada@gpu1: Permission denied (publickey,password).\r\n",
			denied: true,
			cause:  "ssh: Permission denied (publickey,password); ",
		},
		{said: "ssh: connect to host gpu1 port 2222: Permission denied\r\n", cause: "ssh: connect to host gpu1"},
		{
			said: "ssh: Could not resolve hostname jump: Name or service not known\r\n" +
				"kex_exchange_identification: Connection closed by remote host\r\nConnection closed by UNKNOWN port 65535\r\n",
			cause: "ssh: Could not resolve hostname jump: Name or service not known; ",
		},
		{said: "\x1b[2Jgone\n", cause: "gone; "},
		{said: "", cause: "no reason given"},
	} {
		want := model.Down
		if c.denied {
			want = model.Denied
		}
		state, cause := explainLogin(login{host: "gpu1", port: "2222"}, c.said)
		if state != want || !strings.Contains(cause, c.cause) || strings.ContainsAny(cause, "\x1b\r\n") {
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
