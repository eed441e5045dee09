package local

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// firstDetailsWait is how long the first page waits for the slow queries, so that a single frame has their rows too.
const firstDetailsWait = 2 * time.Second

// nvidia is the source that nvidia-smi feeds. It holds the latest answers, so that reading it never waits for a child.
type nvidia struct {
	root    tree
	servers *servers
	log     *kernelLog

	firstAnswer, firstDetails chan struct{}
	waited                    bool // for the first answers; only read uses it

	mu            sync.Mutex
	cards         []*card // every card ever seen
	only          []string
	details       details
	failure       error
	hung          bool
	slowQueryHung bool
	hangs         []time.Time // when each episode of missed deadlines began
}

// card is a card's latest row. One that was lost before it was seen has only its address.
type card struct {
	row
	address pciAddress
}

func newNvidia(root tree, watched *servers, log *kernelLog) *nvidia {
	return &nvidia{root: root, servers: watched, log: log, firstAnswer: make(chan struct{}), firstDetails: make(chan struct{})}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func closeOnce(signal chan struct{}) {
	if !isClosed(signal) {
		close(signal)
	}
}

func (n *nvidia) settled() bool { return isClosed(n.firstAnswer) }

func (n *nvidia) setRound(r round) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range n.cards {
		c.lost = true
	}
	for _, row := range r.rows {
		address := findPCIAddress(row.labels["pci_bus_id"])
		i := slices.IndexFunc(n.cards, func(c *card) bool { return c.uuid() == row.uuid() || c.uuid() == string(address) })
		switch {
		case i < 0:
			n.cards = append(n.cards, &card{row, address})
		case !row.lost:
			n.cards[i] = &card{row, address}
		}
	}
	for _, address := range r.lost {
		n.noteLost(address)
	}
	n.only, n.failure, n.hung = r.only, nil, false
	closeOnce(n.firstAnswer)
}

// noteLost makes sure that there is a card at an address at which one was lost.
func (n *nvidia) noteLost(address pciAddress) {
	if n.cardAt(address) == nil {
		labels := map[string]string{"uuid": string(address), "pci_bus_id": string(address)}
		n.cards = append(n.cards, &card{row{labels: labels, lost: true}, address})
	}
}

func (n *nvidia) cardAt(address pciAddress) *card {
	if i := slices.IndexFunc(n.cards, func(c *card) bool { return c.address == address }); i >= 0 {
		return n.cards[i]
	}
	return nil
}

func (n *nvidia) setFailure(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failure, n.hung, n.details = err, errors.Is(err, errHung), details{}
	closeOnce(n.firstAnswer)
}

func (n *nvidia) setHung() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.countHang()
	n.failure, n.hung, n.details = errHung, true, details{}
	closeOnce(n.firstAnswer)
}

// noteSlowQueryHang counts a hang that the loop may not share.
func (n *nvidia) noteSlowQueryHang() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.countHang()
	n.slowQueryHung, n.details = true, details{}
}

func (n *nvidia) countHang() {
	if !n.hung && !n.slowQueryHung {
		n.hangs = append(n.hangs, time.Now())
	}
}

func (n *nvidia) setDetails(d details) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.details = d
	n.slowQueryHung = n.slowQueryHung && d.cards == nil
	closeOnce(n.firstDetails)
}

// answering reports whether any card answers, and the arguments with which a query reaches those that do.
func (n *nvidia) answering() (only []string, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.only, n.failure == nil && slices.ContainsFunc(n.cards, func(c *card) bool { return !c.lost })
}

// uuidsExcept lists the cards that have ever answered, but for those at some addresses.
func (n *nvidia) uuidsExcept(addresses []pciAddress) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var uuids []string
	for _, c := range n.cards {
		if c.uuid() != string(c.address) && !slices.Contains(addresses, c.address) {
			uuids = append(uuids, c.uuid())
		}
	}
	return uuids
}

func (n *nvidia) read(ctx context.Context) ([]byte, error) {
	if !n.waited {
		n.waited = true
		n.awaitFirstAnswers(ctx)
	}
	if !n.settled() {
		return nil, errors.New("nvidia-smi has not answered yet; it is slow without persistence mode, and hangs if the driver is stuck")
	}
	events := n.log.events()
	n.mu.Lock()
	apps := n.details.apps
	n.mu.Unlock()
	users := n.servers.usersOf(apps)

	n.mu.Lock()
	defer n.mu.Unlock()
	for _, address := range events.fallen {
		n.noteLost(address)
	}
	noneAnswered := !slices.ContainsFunc(n.cards, func(c *card) bool { return !c.lost })
	switch noCard := errors.Is(n.failure, errNoCard); {
	case noCard && len(n.cards) == 0:
		return []byte{}, nil
	case noCard && noneAnswered, n.hung && len(n.cards) > 0, n.failure == nil:
		return n.page(events, users), nil
	}
	return nil, n.failure
}

func (n *nvidia) awaitFirstAnswers(ctx context.Context) {
	select {
	case <-n.firstAnswer:
	case <-ctx.Done():
	}
	if _, ok := n.answering(); !ok {
		return
	}
	wait := firstDetailsWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	select {
	case <-n.firstDetails:
	case <-time.After(wait):
	case <-ctx.Done():
	}
}
