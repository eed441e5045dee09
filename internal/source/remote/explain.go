package remote

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const dropped = "the ssh connection dropped; llmtop is reconnecting"

var (
	errDropped = scrape.Failure(model.Down, dropped)

	deniedLogin = regexp.MustCompile(`Permission denied \(.*\)|Too many authentication failures`)
	// ssh adds these after a jump host or ProxyCommand has said what went wrong.
	afterProxy = regexp.MustCompile(`(?m)^(kex_exchange_identification: |Connection closed by UNKNOWN|stdio forwarding failed).*$`)
)

// explainLogin turns what ssh said as it failed to log in into a state and a cause.
// ssh exits with 255 whatever went wrong, so only its words can tell.
func explainLogin(to login, said string) (model.State, string) {
	byHand := "`" + to.byHand() + "`"
	denial := deniedLogin.FindString(said)
	switch {
	case strings.Contains(said, "IDENTIFICATION HAS CHANGED"), strings.Contains(said, "REVOKED HOST KEY"):
		return model.Down, "ssh refuses the host key, which has changed or been revoked; run " + byHand + " and read its warning"
	case strings.Contains(said, "Host key verification failed"):
		return model.Down, "ssh does not know the host key; connect once by hand with " + byHand + " to check and accept it"
	case denial != "":
		remedy := "make " + byHand + " work without a prompt (ssh-add, ssh-copy-id), then restart llmtop"
		return model.Denied, "ssh: " + lastLine(denial) + "; " + remedy
	}
	complaint := cmp.Or(lastLine(afterProxy.ReplaceAllString(said, "")), lastLine(said), "no login, and no reason given")
	return model.Down, "ssh: " + complaint + "; check that " + byHand + " works"
}

// explainForward returns why the host opened no connection to a port, if ssh has said so.
func explainForward(port, said string) error {
	_, reason, failed := strings.Cut(said, "open failed: ")
	reason, _, isWhole := strings.Cut(reason, "\n")
	server := "localhost:" + port
	switch {
	case !failed || !isWhole:
		return nil
	case strings.Contains(reason, "prohibited"):
		const remedy = "allow it with AllowTcpForwarding and PermitOpen in sshd_config, and in the key's options"
		return scrape.Failure(model.Denied, "the host prohibits forwarding to "+server+"; "+remedy)
	case strings.Contains(reason, "refused"):
		return scrape.Failure(model.Down, "connection refused on the host; check that the server is running and listens on "+server+" there")
	}
	return scrape.Failure(model.Down, "ssh: "+lastLine(reason)+"; check that "+server+" answers on the host")
}
