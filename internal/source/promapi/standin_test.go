package promapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	epoch   = int64(1_800_000_000_000)
	running = "vllm:num_requests_running"
	tokens  = "vllm:generation_tokens_total"
)

var catalog = sync.OnceValue(func() *model.Catalog {
	c, err := model.NewCatalog()
	if err != nil {
		panic(err)
	}
	return c
})

// standIn answers the few forms of PromQL that llmtop writes, on a clock that moves only when llmtop sleeps.
type standIn struct {
	t   *testing.T
	url string

	mu         sync.Mutex
	now        int64
	data       map[string]*series
	queries    []string
	warnings   []string
	mostPoints int                                           // in an answer, if not 0
	intercept  func(http.ResponseWriter, *http.Request) bool // true if it has answered
}

func newStandIn(t *testing.T, now int64) *standIn {
	s := &standIn{t: t, now: epoch + now, data: map[string]*series{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func endpoint(job, instance string) labels { return labels{"job": job, "instance": instance} }

func with(l labels, pairs ...string) labels {
	l = maps.Clone(l)
	for pair := range slices.Chunk(pairs, 2) {
		l[pair[0]] = pair[1]
	}
	return l
}

// add stores a point. Times in tests are milliseconds after epoch.
func (s *standIn) add(name string, l labels, at int64, value float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l = with(l, nameLabel, name)
	if s.data[l.key()] == nil {
		s.data[l.key()] = &series{Labels: l}
	}
	stored := s.data[l.key()]
	stored.Points = append(stored.Points, point{at: epoch + at, value: value})
}

// serve stores the scrapes of a vLLM that makes 100 tokens a second from time 0.
func (s *standIn) serve(target labels, from, to, every int64) {
	for at := from; at <= to; at += every {
		s.scrape(target, at, 3, float64(at/10))
	}
}

func (s *standIn) scrape(target labels, at int64, requests, total float64) {
	s.add("up", target, at, 1)
	s.add(running, with(target, "model_name", "qwen"), at, requests)
	s.add(tokens, with(target, "model_name", "qwen"), at, total)
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.intercept != nil && s.intercept(w, r) {
		return
	}
	query := r.PostFormValue("query")
	s.queries = append(s.queries, query)
	if len(query) > 16<<10 || r.Header.Get("Accept-Encoding") != "gzip" {
		s.t.Errorf("a query of %d bytes, with the header %v", len(query), r.Header)
	}
	number := func(name string) int64 {
		value, _ := strconv.ParseFloat(r.PostFormValue(name), 64)
		return int64(value*1e3 + 0.5)
	}
	var found []*series
	if strings.HasSuffix(r.URL.Path, "/api/v1/query") {
		for _, one := range s.selected(query) {
			found = append(found, &series{Labels: one.Labels, Points: within(one.Points, number("time"), spanOf(query))})
		}
	} else {
		over := steps{from: number("start"), to: number("end"), step: number("step")}
		for term := range strings.SplitSeq(query, " or ") {
			found = append(found, s.evaluate(term, over)...)
		}
	}
	s.answer(w, found)
}

func (s *standIn) answer(w http.ResponseWriter, found []*series) {
	type row struct {
		Metric labels
		Values [][2]json.RawMessage
	}
	var a struct {
		Status   string
		Warnings []string
		Data     struct{ Result []row }
	}
	count := 0
	for _, one := range found {
		r := row{Metric: one.Labels}
		for _, p := range one.Points {
			value := `"` + strconv.FormatFloat(p.value, 'f', -1, 64) + `"`
			r.Values = append(r.Values, [2]json.RawMessage{[]byte(seconds(p.at)), []byte(value)})
		}
		a.Data.Result = append(a.Data.Result, r)
		count += len(r.Values)
	}
	if s.mostPoints > 0 && count > s.mostPoints {
		const refusal = `{"status":"error","errorType":"execution","error":"query processing would load too many samples"}`
		http.Error(w, refusal, http.StatusUnprocessableEntity)
		return
	}
	a.Status = "success"
	a.Warnings = s.warnings
	_ = json.NewEncoder(w).Encode(a)
}

var (
	anyMatcher = regexp.MustCompile(`(\w+)(=~?)("(?:[^"\\]|\\.)*")`)
	anySpan    = regexp.MustCompile(`\[(\d+)ms\]`)
	anyRename  = regexp.MustCompile(`, "(\w+)", "([^"]+)", "", ""\)$`)
)

func spanOf(query string) int64 {
	const lookback = 5 * 60e3
	if match := anySpan.FindStringSubmatch(query); match != nil {
		span, _ := strconv.ParseInt(match[1], 10, 64)
		return span
	}
	return lookback
}

func within(p points, end, span int64) points { return p.until(end).after(end - span) }

func (s *standIn) selected(query string) (found []*series) {
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		found = append(found, s.data[key])
	}
	for _, match := range anyMatcher.FindAllStringSubmatch(query, -1) {
		value, _ := strconv.Unquote(match[3])
		allowed := strings.Split(strings.ReplaceAll(value, `\`, ""), "|")
		found = slices.DeleteFunc(found, func(one *series) bool { return !slices.Contains(allowed, one.Labels[match[1]]) })
	}
	return found
}

func (s *standIn) evaluate(term string, over steps) (found []*series) {
	if (over.to-over.from)/over.step > 11_000 {
		s.t.Errorf("%+v has over 11,000 points", over)
	}
	span := spanOf(term)
	function := term[:strings.Index(term, "{")]
	for _, one := range s.selected(term) {
		result := &series{Labels: one.Labels}
		if rename := anyRename.FindStringSubmatch(term); rename != nil {
			result.Labels = with(one.Labels, rename[1], rename[2])
			delete(result.Labels, nameLabel)
		} else if strings.HasPrefix(term, "count by") {
			result.Labels = labels{"job": one.Labels["job"], nameLabel: one.Labels[nameLabel]}
		}
		for at := over.from; at <= over.to; at += over.step {
			if window := within(one.Points, at, span); len(window) > 0 {
				result.Points = append(result.Points, point{at: at, value: reduce(function, window)})
			}
		}
		found = append(found, result)
	}
	return found
}

func reduce(function string, window points) float64 {
	var sum, most float64
	for _, p := range window {
		sum += p.value
		most = max(most, p.value)
	}
	last := window[len(window)-1]
	switch strings.TrimPrefix(function, "label_replace(") {
	case "count by (job, __name__) (":
		return 1
	case "timestamp(":
		return float64(last.at) / 1e3
	case "count_over_time(":
		return float64(len(window))
	case "avg_over_time(":
		return sum / float64(len(window))
	case "max_over_time(":
		return most
	default:
		return last.value
	}
}

func (s *standIn) open(text string, o scrape.Options) *Server {
	s.t.Helper()
	o.Catalog = catalog()
	o.Timeout = time.Minute
	o.Now = func() time.Time { return time.UnixMilli(s.now) }
	server, err := New("prom+"+text, o)
	if err != nil {
		s.t.Fatal(err)
	}
	server.sleep = func(_ context.Context, d time.Duration) bool {
		s.now += d.Milliseconds()
		return true
	}
	return server
}

func (s *standIn) between(server *Server, from, to int64) []model.Sample {
	return slices.Collect(server.Range(s.t.Context(), time.UnixMilli(epoch+from), time.UnixMilli(epoch+to), nil))
}

// follow asks each second until a time. Before each round but the first, tick is told the time.
func (s *standIn) follow(server *Server, until int64, tick func(now int64)) (samples, own []model.Sample) {
	server.sleep = func(_ context.Context, d time.Duration) bool {
		s.now += d.Milliseconds()
		if tick != nil {
			tick(s.now - epoch)
		}
		return s.now <= epoch+until
	}
	server.Follow(s.t.Context(), func() time.Duration { return time.Second }, func(sample model.Sample) {
		if sample.Target.DevicesOnly {
			own = append(own, sample)
		} else {
			samples = append(samples, sample)
		}
	})
	return samples, own
}

func timeOf(s model.Sample) int64 { return s.End.UnixMilli() - epoch }

func of(id string, samples []model.Sample) []model.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s model.Sample) bool { return s.Target.ID != id })
}

func idsOf(samples []model.Sample) string {
	var ids []string
	for _, s := range samples {
		ids = union(ids, s.Target.ID)
	}
	return strings.Join(ids, " ")
}

func statesOf(samples []model.Sample) string {
	var states []string
	for _, s := range samples {
		states = append(states, string(s.State))
	}
	return strings.Join(slices.Compact(states), " ")
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantInOrder(t *testing.T, samples []model.Sample) {
	t.Helper()
	want(t, "in order", slices.IsSortedFunc(samples, func(a, b model.Sample) int { return a.End.Compare(b.End) }), true)
}
