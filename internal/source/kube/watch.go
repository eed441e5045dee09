package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	longestPause = 15 * time.Second

	podsPerPage = 500
	pageTimeout = 30 * time.Second
	watchSpan   = 5 * time.Minute // the server is asked to end a watch after this, so a dead one is noticed
	mostBytes   = 64 << 20        // of a page or an event
)

// watch keeps a set up to date with the pods of one namespace and selector.
type watch struct {
	api                 *api
	namespace, selector string
	wanted              func(*pod) bool
	into                *podSet

	version string // where to go on from; empty when a list is needed
}

// run lists and watches until ctx ends, or until retry, which is told of each failure, returns false.
func (w *watch) run(ctx context.Context, retry func(error) bool) {
	var last error
	for pause := w.api.firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := w.follow(ctx)
		if err != nil {
			w.version = ""
		}
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestPause { // it worked for a while
			pause = w.api.firstPause
			last = nil
		}
		// A watch or a token that has expired is routine, unless it happens again at once.
		expired := hasCode(err, http.StatusGone) || hasCode(err, http.StatusUnauthorized)
		routine := err == nil || (expired && last == nil)
		if !routine && !retry(err) {
			return
		}
		last = err
		if !sleep(ctx, pause/2+rand.N(pause/2)) {
			return
		}
	}
}

// follow returns nil when the server ends the watch in good order.
func (w *watch) follow(ctx context.Context) error {
	if w.version == "" {
		if err := w.list(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, watchSpan+pageTimeout)
	defer cancel()
	body, err := w.open(ctx, "watch", url.Values{
		"watch":               {"true"},
		"resourceVersion":     {w.version},
		"allowWatchBookmarks": {"true"},
		"timeoutSeconds":      {strconv.Itoa(int(watchSpan.Seconds()))},
	})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	w.into.fail(nil)
	limited := &io.LimitedReader{R: body}
	events := json.NewDecoder(limited)
	for {
		var e event
		limited.N = mostBytes
		err := events.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return w.unreadable(err)
		}
		if err := w.apply(e); err != nil {
			return err
		}
	}
}

type event struct {
	Type   string
	Object json.RawMessage
}

func (w *watch) apply(e event) error {
	if e.Type == "ERROR" {
		var s status
		if err := json.Unmarshal(e.Object, &s); err != nil {
			return w.unreadable(err)
		}
		return w.api.refuse(s, access{verb: "watch", resource: "pods", namespace: w.namespace})
	}
	p := new(pod)
	if err := json.Unmarshal(e.Object, p); err != nil {
		return w.unreadable(err)
	}
	w.version = p.Metadata.ResourceVersion
	switch {
	case e.Type == "BOOKMARK":
	case e.Type != "DELETED" && w.keeps(p, time.Now()):
		w.into.put(w, p)
	default:
		w.into.remove(w, p)
	}
	return nil
}

// keeps also sees to it that a failed pod is dropped once that is no news. Noticed stands in if it does not say when it failed.
func (w *watch) keeps(p *pod, noticed time.Time) bool {
	if !p.hasEnded() {
		return w.wanted(p)
	}
	left := min(time.Until(cmp.Or(p.endedAt(), noticed).Add(failureIsNews)), failureIsNews)
	if !p.hasFailed() || left <= 0 || !w.wanted(p) {
		return false
	}
	time.AfterFunc(left, func() { w.into.expire(w, p) })
	return true
}

type podPage struct {
	Metadata struct{ ResourceVersion, Continue string }
	Items    []*pod
}

func (w *watch) list(ctx context.Context) error {
	pods := map[string]*pod{}
	next := ""
	for {
		page, err := w.readPage(ctx, next)
		if err != nil {
			return err
		}
		for _, p := range page.Items {
			if p != nil && w.keeps(p, time.Time{}) {
				pods[p.key()] = p
			}
		}
		next = page.Metadata.Continue
		if next == "" {
			w.version = page.Metadata.ResourceVersion
			w.into.replace(w, pods)
			return nil
		}
	}
}

func (w *watch) readPage(ctx context.Context, next string) (page podPage, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	values := url.Values{"limit": {strconv.Itoa(podsPerPage)}}
	if next != "" {
		values.Set("continue", next)
	}
	body, err := w.open(ctx, "list", values)
	if err != nil {
		return page, err
	}
	defer func() { _ = body.Close() }()
	if err := json.NewDecoder(io.LimitReader(body, mostBytes)).Decode(&page); err != nil {
		return page, w.unreadable(err)
	}
	return page, nil
}

func (w *watch) open(ctx context.Context, verb string, values url.Values) (io.ReadCloser, error) {
	path := "/api/v1/namespaces/" + w.namespace + "/pods"
	if w.namespace == allNamespaces {
		path = "/api/v1/pods"
	}
	if w.selector != "" {
		values.Set("labelSelector", w.selector)
	}
	response, err := w.api.get(ctx, path, values.Encode(), http.Header{"Accept": {"application/json"}})
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		s, _ := peekStatus(response)
		return nil, w.api.refuse(s, access{verb: verb, resource: "pods", namespace: w.namespace})
	}
	return response.Body, nil
}

func (w *watch) unreadable(err error) error {
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, notPods := errors.AsType[*json.UnmarshalTypeError](err)
	if notJSON || notPods {
		const remedy = "check the kubeconfig, and any login proxy on the way"
		return fmt.Errorf("%s does not answer as a Kubernetes API server does; %s", w.api.server.Host, remedy)
	}
	return w.api.unreachable(err)
}
