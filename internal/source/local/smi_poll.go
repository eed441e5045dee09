package local

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	answerDeadline = 10 * time.Second
	longestBackOff = time.Minute
	// nvidia-smi cannot usefully be asked more often: the driver samples no faster.
	shortestInterval = 100 * time.Millisecond
)

// poller keeps the readings of an nvidia source up to date.
// A single run tells which cards there are. The loop then takes over, for as long as just those cards answer.
type poller struct {
	smi      *smi
	state    *nvidia
	interval time.Duration
	deadline time.Duration
	columns  columns
	noLoop   bool // this driver's loop prints nothing through a pipe
}

func newPoller(program *smi, interval time.Duration, state *nvidia) *poller {
	return &poller{smi: program, state: state, interval: max(interval, shortestInterval), deadline: answerDeadline}
}

func (p *poller) start(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { p.pollCards(ctx) })
	running.Go(func() { p.pollDetails(ctx) })
}

func (p *poller) pollCards(ctx context.Context) {
	wait := p.interval
	for {
		began := time.Now()
		r, err := p.single(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			p.state.setRound(r)
			wait = p.interval
			if !p.noLoop && r.healthy() {
				p.loop(ctx, r, time.Since(began))
			}
		} else {
			p.state.setFailure(err)
			// The next driver may be another.
			p.columns = nil
			p.noLoop = false
			wait = min(2*wait, longestBackOff)
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

// round is one answer about all cards.
type round struct {
	rows []row
	lost []pciAddress // named by error lines
	only []string     // the arguments that keep a query away from lost cards, if it needs them
}

func (r round) healthy() bool {
	return len(r.rows) > 0 && len(r.lost) == 0 && !slices.ContainsFunc(r.rows, func(r row) bool { return r.lost })
}

func (r round) has(uuid string) bool {
	return slices.ContainsFunc(r.rows, func(r row) bool { return r.uuid() == uuid })
}

func (p *poller) ask(ctx context.Context, args ...string) (answer, error) {
	deadline := p.deadline
	if p.state.settled() && !p.state.hasSeenACard() {
		deadline *= 3 // without persistence mode, many cards can take this long to wake
	}
	return p.smi.ask(ctx, deadline, p.state.setHung, args...)
}

// single runs one query of all cards.
func (p *poller) single(ctx context.Context) (round, error) {
	if len(p.columns) == 0 {
		help, err := p.ask(ctx, "--help-query-gpu")
		if err != nil {
			return round{}, err
		}
		p.columns = chooseColumns(help.text)
		if len(p.columns) == 0 {
			return round{}, p.smi.failure(help)
		}
	}
	a, err := p.ask(ctx, p.columns.query()...)
	if err != nil {
		return round{}, err
	}
	if i := p.columns.refused(a.text); i > 0 { // the first is the UUID, without which no row can be read
		p.columns = slices.Delete(p.columns, i, i+1)
		return p.single(ctx)
	}
	r := p.parseRound(a.text)
	noneLeft := a.code == exitLost || a.findsNoDevice()
	switch {
	case len(r.rows) > 0:
		return r, nil
	case len(r.lost) > 0:
		return p.survivors(ctx, r.lost)
	case noneLeft && p.state.hasSeenACard():
		return r, nil // every card is lost
	}
	return r, p.smi.failure(a)
}

// survivors asks for the other cards by name, since on some drivers a lost card fails the whole query.
func (p *poller) survivors(ctx context.Context, lost []pciAddress) (round, error) {
	uuids := p.state.uuidsExcept(lost)
	if len(uuids) == 0 {
		list, err := p.ask(ctx, "-L")
		if err != nil {
			return round{}, err
		}
		uuids = cardUUID.FindAllString(list.text, -1)
	}
	if len(uuids) == 0 {
		return round{lost: lost}, nil
	}
	only := []string{"-i", strings.Join(uuids, ",")}
	a, err := p.ask(ctx, append(p.columns.query(), only...)...)
	if err != nil {
		return round{}, err
	}
	r := p.parseRound(a.text)
	newlyLost := slices.IndexFunc(r.lost, func(a pciAddress) bool { return !slices.Contains(lost, a) })
	if newlyLost >= 0 && len(r.rows) == 0 {
		return p.survivors(ctx, append(lost, r.lost[newlyLost]))
	}
	return round{rows: r.rows, lost: append(lost, r.lost...), only: only}, nil
}

func (p *poller) parseRound(text string) round {
	var r round
	for line := range strings.Lines(text) {
		if row, ok := p.columns.parse(line); ok {
			r.rows = append(r.rows, row)
		} else if address := lostAddress(line); address != "" {
			r.lost = append(r.lost, address)
		}
	}
	return r
}

func lostAddress(line string) pciAddress {
	if !strings.Contains(line, "Unable to determine the device handle") && !strings.Contains(line, "GPU is lost") {
		return ""
	}
	return findPCIAddress(line)
}

// loop follows one long-running nvidia-smi until anything is amiss. Its rounds have no separator,
// so a round is whole when it has the cards of the single run, which took startUp.
func (p *poller) loop(ctx context.Context, expected round, startUp time.Duration) {
	args := append(p.columns.query(), "-lms", strconv.FormatInt(p.interval.Milliseconds(), 10))
	c, err := p.smi.start(ctx, p.deadline, p.state.setHung, args...)
	if err != nil {
		return // the single run that follows reports it
	}
	defer p.smi.end(c)
	c.allow(p.deadline/4 + 2*startUp)
	var current round
	printed := false // a whole round
	for {
		line, err := c.next(ctx)
		if err != nil {
			p.noLoop = !printed
			if printed && errors.Is(err, errMissedDeadline) {
				p.state.setHung()
			}
			return
		}
		row, isRow := p.columns.parse(line)
		if !isRow && lostAddress(line) == "" {
			continue // a notice
		}
		cardIsLost := !isRow || row.lost
		cardsDiffer := current.has(row.uuid()) || !expected.has(row.uuid())
		if cardIsLost || cardsDiffer {
			return
		}
		current.rows = append(current.rows, row)
		if len(current.rows) == len(expected.rows) {
			p.state.setRound(current)
			current = round{}
			printed = true
			c.allow(p.interval + p.deadline)
		}
	}
}
