package alert

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

func firing(instance string) Alert {
	return Alert{
		Finding: model.Finding{
			ID:       findingid.KVExhausted,
			Severity: model.SeverityWarning,
			Instance: instance + ":8000",
			Since:    time.Now().Add(-time.Minute),
			Title:    "KV cache is full",
			Detail:   "99% used",
			Advice:   "Lower --max-num-seqs",
			Evidence: []model.Evidence{{Name: "kv_usage", Number: 0.99}},
		},
		Firing: true,
		At:     time.Now(),
		Name:   instance,
		Engine: "vllm",
		Model:  "qwen",
		Labels: model.NewLabels(map[string]string{"k8s.io/pool": "a"}),
	}
}

func cleared(instance string) Alert {
	a := firing(instance)
	a.Firing = false
	a.Worst = &model.Finding{Severity: model.SeverityCritical, Title: a.Title, Detail: "100% used"}
	return a
}

// receiver stands in for the network, so that tests can run on synctest's clock.
type receiver struct {
	mu         sync.Mutex
	status     int // 0 for no answer
	tries      int
	bodies     []string // that it accepted
	latest     *http.Request
	retryAfter string
}

func receive(t *testing.T, status int) *receiver {
	r := &receiver{status: status}
	network := client.Transport
	client.Transport = r
	t.Cleanup(func() { client.Transport = network })
	return r
}

func (r *receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	r.mu.Lock()
	status := r.status
	r.tries++
	r.latest = request
	if status == http.StatusOK {
		r.bodies = append(r.bodies, string(body))
	}
	r.mu.Unlock()
	if status == 0 {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Retry-After", r.retryAfter)
	recorder.WriteHeader(status)
	return recorder.Result(), err
}

func (r *receiver) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func accepted[T any](t *testing.T, r *receiver) []T {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	values := make([]T, len(r.bodies))
	for i, body := range r.bodies {
		if err := json.Unmarshal([]byte(body), &values[i]); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

func webhookAs(format string) func(string) (Sink, error) {
	return func(address string) (Sink, error) { return Webhook(Hook{URL: address, Format: format}) }
}

func notifier(t *testing.T, open func(string) (Sink, error), address string, others ...Sink) *Notifier {
	t.Helper()
	sink, err := open(address)
	if err != nil {
		t.Fatal(err)
	}
	n := New(slices.Concat(others, []Sink{sink})...)
	t.Cleanup(n.Close)
	return n
}

// finish is Close with no limit on time, for tests with real processes or sockets, which a busy machine can hold up.
func finish(n *Notifier) {
	n.flush()
	<-n.done
}

// pass moves synctest's clock on, and lets every goroutine catch up.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from %q", word, text)
		}
	}
}

func wantNone(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in %q", word, text)
		}
	}
}
