package local

import (
	"context"
	"strconv"
	"strings"
	"time"
)

const (
	detailsInterval = 10 * time.Second
	// The slow queries get at most one part in this many of the driver's time.
	detailsShare = 20
)

// details is what the slow queries tell.
type details struct {
	cards map[string]xmlCard
	apps  []app
	// appsKnown tells a card with no processes from a query that failed.
	appsKnown bool
}

// app is a process that uses a card.
type app struct {
	uuid   string
	pid    int
	memory float64
}

func (p *poller) pollDetails(ctx context.Context) {
	for {
		wait := shortestInterval
		if only, answering := p.state.answering(); answering {
			began := time.Now()
			p.state.setDetails(p.askDetails(ctx, only))
			driversRest := min(detailsShare*time.Since(began), 2*longestBackOff)
			wait = max(detailsInterval, p.interval, driversRest)
		} else if p.state.settled() {
			wait = time.Second
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

func (p *poller) askDetails(ctx context.Context, only []string) details {
	ask := func(args ...string) (answer, error) {
		return p.smi.ask(ctx, 3*p.deadline, p.state.noteSlowQueryHang, append(args, only...)...)
	}
	apps, err := ask("--query-compute-apps=gpu_uuid,pid,used_gpu_memory", csvFormat)
	if err != nil {
		return details{}
	}
	d := details{apps: parseApps(apps.text), appsKnown: apps.code == 0}
	if document, err := ask("-q", "-x"); err == nil {
		d.cards = parseXML(document.text)
	}
	return d
}

func parseApps(text string) []app {
	var apps []app
	for line := range strings.Lines(text) {
		cells := strings.Split(line, ",")
		if len(cells) != 3 {
			continue
		}
		if pid, err := strconv.Atoi(strings.TrimSpace(cells[1])); err == nil {
			apps = append(apps, app{uuid: strings.TrimSpace(cells[0]), pid: pid, memory: mebibytes(cells[2])})
		}
	}
	return apps
}
