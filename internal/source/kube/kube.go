// Package kube finds inference servers among the pods of a Kubernetes cluster, and reaches them.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// Options say which cluster to ask. Where they are empty kubectl's rules apply, and then those for a pod.
type Options struct {
	Kubeconfig, Context string

	Scrape scrape.Options // as the pods will be scraped; a pod is asked where its spec leaves its page in doubt
}

const (
	// Changes that come this close together make one update, so that a rollout does not make hundreds.
	gathering = 50 * time.Millisecond
	// A credential plugin that waits for a login heeds no deadline, so silence is reported from outside.
	longestSilence = 10 * time.Second
)

// New checks a target such as k8s://NAMESPACE?selector=app=vllm&port=8000 and loads the config. It does no network I/O.
// It replaces os.Stderr for a moment, so nothing else may be using that.
func New(text string, o Options) (scrape.Finder, error) {
	f, err := newFinder(text, o, new(net.Dialer).DialContext)
	if err != nil {
		return nil, err
	}
	return f.run, nil
}

func newFinder(text string, o Options, dialPod dialer) (*finder, error) {
	q, err := parseQuery(text)
	if err != nil {
		return nil, fmt.Errorf("target %q: %w", model.Printable(text), err)
	}
	server, namespace, err := openAPI(o)
	if err != nil {
		return nil, err
	}
	q.namespace = cmp.Or(q.namespace, namespace)
	return &finder{
		query:    q,
		api:      server,
		direct:   directTransport(o.Scrape.TLS, dialPod),
		searches: newSearches(o.Scrape),
	}, nil
}

func (f *finder) run(ctx context.Context, update func([]scrape.Target, error)) {
	defer f.direct.CloseIdleConnections()
	changed := make(chan struct{}, 1)
	servers := newPodSet(changed)
	exporters := newPodSet(changed)
	go f.watchServers(ctx, servers)
	go f.watchExporters(ctx, exporters)

	silence := time.After(longestSilence)
	f.searches.changed = changed
	hasListed := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-silence:
			update(nil, f.api.silent())
		case <-changed:
			if !sleep(ctx, gathering) {
				return
			}
			pods, listed, err := servers.read()
			if !listed && err == nil {
				continue
			}
			silence = nil
			var targets []scrape.Target
			if listed { // also beside an error: where pods may be listed but not watched, each retry brings news
				exporterPods, _, _ := exporters.read()
				targets = f.targets(ctx, pods, exporterPods)
				// --once prints the first list, so that waits until each pod in doubt has been asked.
				if !hasListed && f.searches.awaited {
					continue
				}
				hasListed = true
				err = scrape.Despite(err)
			}
			update(targets, err)
		}
	}
}

func (f *finder) watchServers(ctx context.Context, into *podSet) {
	w := &watch{api: f.api, namespace: f.namespace, selector: f.selector, into: into}
	w.wanted = func(p *pod) bool {
		return p.isExporter() || f.selector != "" || p.isEngine(f.namespace == allNamespaces)
	}
	w.run(ctx, func(err error) bool {
		into.fail(err)
		return true
	})
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
