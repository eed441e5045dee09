package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// cluster stands in for an API server. It lists one pod a page, and takes any selector with "dcgm" as the exporters'.
type cluster struct {
	t          *testing.T
	server     *httptest.Server
	kubeconfig string
	events     chan string // for the watch of servers; an empty one ends it

	mu              sync.Mutex
	token           string
	pods, exporters []string
	refuse          func(*http.Request) int // a status code, or 0
	proxy           http.HandlerFunc
	requests        []string
}

func newCluster(t *testing.T, pods ...string) *cluster {
	c := &cluster{t: t, pods: pods, token: "cluster-token", events: make(chan string, 10)}
	c.kubeconfig = filepath.Join(t.TempDir(), "config")
	c.server = httptest.NewUnstartedServer(c)
	c.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	c.server.StartTLS()
	t.Cleanup(c.server.Close)
	c.writeConfig("{token: cluster-token}")
	return c
}

func (c *cluster) writeConfig(user string) {
	ca, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.server.Certificate().Raw}))
	config := fmt.Sprintf(`current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: llm}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: test, user: %s}]
`, c.server.URL, ca, user)
	writeWhole(c.t, c.kubeconfig, config)
}

// writeWhole writes a file so that no reader sees a part of it.
func writeWhole(t *testing.T, path, text string) {
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
}

func (c *cluster) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *cluster) wasAsked(words ...string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.requests, func(r string) bool { return hasWords(r, words...) })
}

func writeStatus(w http.ResponseWriter, code int) {
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","code":%d,"message":"no\u001b[2J"}`, code)
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	c.requests = append(c.requests, r.URL.RequestURI())
	token, refuse, proxy, pods, events := c.token, c.refuse, c.proxy, c.pods, c.events
	if strings.Contains(r.FormValue("labelSelector"), "dcgm") {
		pods = c.exporters
		events = nil
	}
	c.mu.Unlock()
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		writeStatus(w, http.StatusUnauthorized)
	case refuse != nil && refuse(r) != 0:
		writeStatus(w, refuse(r))
	case strings.Contains(r.URL.Path, "/proxy"):
		proxy(w, r)
	case r.FormValue("watch") == "":
		writePage(w, r, pods)
	default:
		stream(w, r, events)
	}
}

func writePage(w http.ResponseWriter, r *http.Request, pods []string) {
	at, _ := strconv.Atoi(r.FormValue("continue")) // 0 for the first page
	var item, next string
	if at < len(pods) {
		item = pods[at]
	}
	if at+1 < len(pods) {
		next = strconv.Itoa(at + 1)
	}
	_, _ = fmt.Fprintf(w, `{"metadata":{"resourceVersion":"1","continue":%q},"items":[%s]}`, next, item)
}

func stream(w http.ResponseWriter, r *http.Request, events <-chan string) {
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			return
		case e := <-events:
			if e == "" {
				return
			}
			_, _ = io.WriteString(w, e)
		}
	}
}

func (c *cluster) send(kind, object string) {
	c.events <- fmt.Sprintf(`{"type":%q,"object":%s}`, kind, object)
}

const running = `{"phase":"Running","podIP":"127.0.0.1"}`

func podJSON(name, image, node, status string) string {
	return fmt.Sprintf(`{"metadata":{"name":%q,"namespace":"llm","resourceVersion":"7","labels":{"app":"chat"}},
		"spec":{"nodeName":%q,"containers":[{"name":"main","image":%q}]},"status":%s}`, name, node, image, status)
}

func engine(name string) string { return podJSON(name, "vllm/vllm-openai:v0.11.0", "gpu1", running) }

// found is what a finder has last said.
type found struct {
	t       *testing.T
	mu      sync.Mutex
	updated bool
	targets []scrape.Target
	err     error

	failuresInARow int
}

func noDial(context.Context, string, string) (net.Conn, error) {
	return nil, &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}
}

func scrapeOptions(t *testing.T) scrape.Options {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return scrape.Options{Catalog: catalog, Interval: time.Second, Timeout: time.Minute, Now: time.Now}
}

func (c *cluster) find(text string) *found {
	finder, err := newFinder(text, Options{Kubeconfig: c.kubeconfig, Scrape: scrapeOptions(c.t)}, noDial)
	if err != nil {
		c.t.Fatal(err)
	}
	finder.api.firstPause = 5 * time.Millisecond
	finder.api.renewalGap = 0
	finder.searches.firstPause = 5 * time.Millisecond
	f := &found{t: c.t}
	go finder.run(c.t.Context(), func(targets []scrape.Target, err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.updated = true
		f.err = err
		f.failuresInARow++
		if err == nil {
			f.failuresInARow = 0
		}
		if err == nil || targets != nil {
			f.targets = targets
		}
	})
	return f
}

func (f *found) await(what string, met func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		f.mu.Lock()
		done := f.updated && met()
		last := fmt.Sprintf("%q, %v", f.ids(), f.err)
		f.mu.Unlock()
		if done {
			return
		}
		if time.Now().After(deadline) {
			f.t.Fatalf("%s did not come; the last update was %s", what, last)
		}
	}
}

func (f *found) ids() string {
	var ids []string
	for _, t := range f.targets {
		ids = append(ids, t.ID())
	}
	return strings.Join(ids, " ")
}

func (f *found) awaitIDs(ids string) (about []model.Target) {
	f.t.Helper()
	f.await(cmp.Or(ids, "an empty list"), func() bool {
		about = nil
		for _, t := range f.targets {
			about = append(about, t.About())
		}
		return f.err == nil && f.ids() == ids
	})
	return about
}

func (f *found) awaitError(words ...string) (err error) {
	f.t.Helper()
	f.await(fmt.Sprint(words), func() bool {
		err = f.err
		return err != nil && hasWords(err.Error(), words...)
	})
	return err
}

func hasWords(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
