// Package remote watches servers on other hosts' loopback, and those hosts' GPUs, through the user's own ssh.
package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/text/secret"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// Hosts keeps one ssh connection for each host. Its zero value, with Interval set, is ready.
type Hosts struct {
	Interval time.Duration // between readings of GPUs

	mu    sync.Mutex
	links []*link
}

// Targets checks ssh://[user@]host[:ssh-port]/PORT[/path]. It returns the server's target and, the first
// time that a host is seen, a source of its GPUs. Nothing starts until a target is scraped.
func (h *Hosts) Targets(text string) ([]scrape.Target, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("ssh:// needs connection sharing, which ssh lacks on Windows; " +
			"run llmtop in WSL, or forward the port with ssh -L")
	}
	shown := model.Printable(secret.Unparsed(text))
	a, err := parseAddress(text)
	if err != nil {
		return nil, fmt.Errorf("target %q: %w", shown, err)
	}
	local := "localhost:" + a.server
	targets, err := scrape.ParseTargets([]string{"http://" + local + a.path})
	if err != nil {
		return nil, fmt.Errorf("target %q: its path cannot be read; write it as in a URL", shown)
	}
	l, isNewHost := h.linkTo(a.login)
	about := targets[0].About()
	path := strings.TrimPrefix(about.ID, local) // as it is safe to show
	about.ID = net.JoinHostPort(l.name, a.server) + path
	about.URL = a.url() + "/" + a.server + path
	about.Host = l.name
	about.Local = false
	targets[0] = targets[0].WithAbout(about).Through(newTunnel(l, a.server))
	if isNewHost {
		gpus := scrape.Source("nvidia-smi", (&gpuSource{link: l}).read)
		targets = append(targets, gpus.WithAbout(model.Target{ID: l.name + ":nvidia-smi", URL: a.url(), Host: l.name, DevicesOnly: true}))
	}
	return targets, nil
}

// linkTo returns the link of a login. Two users of one host have a link each, under the same name.
func (h *Hosts) linkTo(to login) (found *link, isNewHost bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name := to.host
	isNewHost = true
	for _, l := range h.links {
		switch {
		case l.login == to:
			return l, false
		case l.host == to.host && l.port == to.port:
			name = l.name
			isNewHost = false
		case l.host == to.host && isNewHost:
			name = to.host + "+" + cmp.Or(to.port, "22") // GPU clouds put many machines behind the ports of one name
		}
	}
	found = newLink(to, name, h.Interval)
	h.links = append(h.links, found)
	return found, isNewHost
}

// Close ends every connection, and leaves no process or socket behind.
func (h *Hosts) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	var closing sync.WaitGroup
	for _, l := range h.links {
		closing.Go(l.close)
	}
	closing.Wait()
}
