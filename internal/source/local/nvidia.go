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
	cards         []*card  // every card ever seen
	only          []string // as in round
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

// settled reports whether nvidia-smi has answered, failed or hung at least once.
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
			n.cards = append(n.cards, &card{row: row, address: address})
		case !row.lost:
			n.cards[i] = &card{row: row, address: address}
		}
	}
	for _, address := range r.lost {
		n.noteLost(address)
	}
	n.only = r.only
	n.failure = nil
	n.hung = false
	closeOnce(n.firstAnswer)
}

// noteLost makes sure that there is a card at an address at which one was lost.
func (n *nvidia) noteLost(address pciAddress) {
	if n.cardAt(address) == nil {
		labels := map[string]string{"uuid": string(address), "pci_bus_id": string(address)}
		n.cards = append(n.cards, &card{row: row{labels: labels, lost: true}, address: address})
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
	n.fail(err)
}

func (n *nvidia) setHung() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.countHang()
	n.fail(errHung)
}

// fail needs the lock.
func (n *nvidia) fail(err error) {
	n.failure = err
	n.hung = errors.Is(err, errHung)
	n.details = details{}
	closeOnce(n.firstAnswer)
}

// noteSlowQueryHang counts a hang that the loop may not share.
func (n *nvidia) noteSlowQueryHang() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.countHang()
	n.slowQueryHung = true
	n.details = details{}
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
	if d.cards != nil {
		n.slowQueryHung = false
	}
	closeOnce(n.firstDetails)
}

// answering reports whether any card answers, and the arguments with which a query reaches those that do.
func (n *nvidia) answering() (only []string, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.only, n.failure == nil && !n.allLost()
}

// allLost needs the lock.
func (n *nvidia) allLost() bool {
	return !slices.ContainsFunc(n.cards, func(c *card) bool { return !c.lost })
}

func (n *nvidia) hasSeenACard() bool { return len(n.uuidsExcept(nil)) > 0 }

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
	noDriver := errors.Is(n.failure, errNoCard)
	if noDriver && len(n.cards) == 0 {
		return []byte{}, nil // a machine with no GPU
	}
	// A page can tell of lost cards and of a hang. Any other failure is an error.
	cardsAreLost := noDriver && n.allLost()
	cardsHang := n.hung && len(n.cards) > 0
	if n.failure == nil || cardsAreLost || cardsHang {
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
