package model_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// rig feeds pages through the real scraper into a store, on a clock of its own.
type rig struct {
	t        testing.TB
	catalog  *model.Catalog
	store    *model.Store
	pool     *scrape.Pool
	now      time.Time
	question model.Question
	answers  map[string]answer // by host, then path and query
	hosts    []string
	asked    map[string]int
}

type answer struct {
	status int
	body   func() string
}

func newRig(t testing.TB, hosts []string, files ...model.EngineFile) *rig {
	t.Helper()
	catalog, err := model.NewCatalog(files...)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{
		t: t, hosts: hosts, catalog: catalog, store: model.NewStore(catalog, 64<<20), now: time.Unix(1_800_000_000, 0),
		question: model.Question{Detail: true}, answers: map[string]answer{}, asked: map[string]int{},
	}
	var named []string
	for _, host := range hosts {
		machine, _, _ := strings.Cut(host, "_") // m1_a and m1_b are on one machine
		named = append(named, host+"=http://"+machine+":"+strconv.Itoa(len(named)+1))
	}
	targets, err := scrape.ParseTargets(named)
	if err != nil {
		t.Fatal(err)
	}
	for i, host := range hosts {
		if _, index, listed := strings.Cut(host, "_gpu"); listed { // as the user would say with --gpus
			targets[i] = targets[i].WithGPUs([]string{index})
		}
	}
	r.pool = scrape.NewPool(targets, scrape.Options{
		Catalog: catalog, Interval: time.Second, Timeout: time.Minute, Transport: r, Now: func() time.Time { return r.now },
	})
	return r
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	host := r.hosts[int(number(request.URL.Port()))-1]
	if r.answers[host].status < 0 {
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}
	r.asked[host+request.URL.RequestURI()]++
	a, ok := r.answers[host+request.URL.RequestURI()]
	if !ok {
		a = answer{http.StatusNotFound, func() string { return "" }}
	}
	body := a.body()
	return &http.Response{StatusCode: a.status, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body))}, nil
}

func (r *rig) serve(address string, status int, body func() string) {
	host, _, hasPath := strings.Cut(address, "/")
	if !hasPath {
		address += "/metrics"
	}
	delete(r.answers, host)
	r.answers[address] = answer{status, body}
}

func (r *rig) servePage(address, page string) {
	r.serve(address, http.StatusOK, func() string { return page })
}

func (r *rig) refuse(host string) { r.answers[host] = answer{status: -1} }

func (r *rig) scrapeAt(at time.Time) {
	r.now = at
	r.pool.ScrapeEach(r.t.Context(), r.store.Add)
}

func (r *rig) snapshot() model.Snapshot {
	q := r.question
	q.At = r.now
	return r.store.Snapshot(q)
}

// expect checks words such as running=3 of "fleet", an instance's id, or id>part.
// A figure is absent, null, or a number, with ~ before it if its field is an estimate and * after it for a lifetime's.
// name:text compares what a screen shows, and name~text looks for text in it. field[a,b] picks a row.
func (r *rig) expect(subject string, words ...string) error {
	snap := r.snapshot()
	in, figures, err := find(snap, subject)
	if err != nil {
		return err
	}
	var wrong []error
	for _, word := range words {
		cut := strings.IndexAny(word[strings.Index(word, "]")+1:], "=:~") + strings.Index(word, "]") + 1
		name, operator, want := word[:cut], word[cut], word[cut+1:]
		got, err := r.describe(snap, &in, figures, name, operator == ':')
		if err != nil {
			return err
		}
		if operator == '~' && !strings.Contains(got, want) || operator != '~' && !sameFigure(got, want) {
			wrong = append(wrong, fmt.Errorf("%s: %s is %q, want %q", subject, name, got, want))
		}
	}
	return errors.Join(wrong...)
}

func find(snap model.Snapshot, subject string) (model.Instance, model.Figures, error) {
	if subject == "fleet" {
		return model.Instance{}, snap.Fleet.Figures, nil
	}
	var known []string
	for _, d := range slices.Concat(snap.GPUs, snap.Hosts) {
		if known = append(known, d.ID); d.ID == subject {
			return model.Instance{ID: d.ID, Name: d.Name, State: d.State, Cause: d.Cause, Parts: d.Parts}, d.Figures, nil
		}
		for _, part := range d.Parts {
			if d.ID+">"+strings.Split(part.Name, ",")[0] == subject { // a slice's name goes on with its profile
				return model.Instance{}, part.Figures, nil
			}
		}
	}
	for _, in := range snap.Instances {
		if known = append(known, in.ID); in.ID == subject {
			return in, in.Figures, nil
		}
		for _, part := range in.Parts {
			if known = append(known, in.ID+">"+part.Name); in.ID+">"+part.Name == subject {
				return in, part.Figures, nil
			}
		}
	}
	return model.Instance{}, model.Figures{}, fmt.Errorf("no %s among %v", subject, known)
}

func (r *rig) describe(snap model.Snapshot, in *model.Instance, figures model.Figures, name string, shown bool) (string, error) {
	facts := map[string]any{
		"restarts": in.Restarts, "cause": in.Cause, "parts": len(in.Parts), "instances": snap.Fleet.Instances,
		"available": snap.Fleet.Available, "window": snap.Window, "rate_window": snap.RateWindow, "step": snap.Step,
	}
	facts["gpus"], facts["hosts"], facts["gpus_joined_by"] = len(snap.GPUs), len(snap.Hosts), in.GPUsJoinedBy
	for _, d := range slices.Concat(snap.GPUs, snap.Hosts) {
		if d.ID == in.ID {
			facts["health"], facts["problems"], facts["throttle"], facts["uuid"], facts["index"] = d.Health, d.Problems, d.Throttle, d.UUID, d.Index
			facts["host"], facts["joined_by"], facts["users"] = d.Host, d.JoinedBy, strings.Join(d.Instances, ",")
		}
	}
	var states []string
	for _, target := range snap.Targets {
		states = append(states, string(target.State))
	}
	facts["targets"] = strings.Join(states, ",")
	events, _ := r.store.Events(0)
	var happened []string
	for _, e := range events {
		if e.Instance == in.ID || in.ID == "" {
			happened = append(happened, string(e.Kind))
		}
	}
	facts["events"] = strings.Join(happened, ",")
	if fact, ok := facts[name]; ok {
		return fmt.Sprint(fact), nil
	}
	name, rowName, isRow := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	name, isRange := strings.CutSuffix(name, ".range")
	column, err := r.catalog.Column(name)
	if err != nil || column.Field == nil {
		return column.Text(in), err
	}
	if isRow {
		rows := figures.Rows(column.Field)
		figures = model.Figures{}
		for _, row := range rows {
			if strings.Join(row.Labels, ",") == rowName {
				figures = row.Figures
			}
		}
	}
	v := figures.Value(column)
	switch {
	case shown:
		return v.Format(column.Unit()), nil
	case v.Status != model.Known:
		return map[model.Status]string{model.Absent: "absent", model.Empty: "null"}[v.Status], nil
	case isRange:
		return fmt.Sprintf("%g..%g", v.Low, v.High), nil
	}
	text := strconv.FormatFloat(v.Number, 'g', 10, 64)
	if figures.Estimated(column.Field) {
		text = "~" + text
	}
	if v.Lifetime {
		text += "*"
	}
	return text, nil
}

// sameFigure compares numbers to five digits, and all else exactly.
func sameFigure(got, want string) bool {
	gotDigits, wantDigits := strings.Trim(got, "~*"), strings.Trim(want, "~*")
	a, errA := strconv.ParseFloat(gotDigits, 64)
	b, errB := strconv.ParseFloat(wantDigits, 64)
	if errA != nil || errB != nil {
		return got == want
	}
	return math.Abs(a-b) <= 5e-5*math.Abs(b) && strings.Replace(got, gotDigits, "", 1) == strings.Replace(want, wantDigits, "", 1)
}
