//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/sim"
)

const (
	// The first servers, one of each of the simulator's kinds, are left alone. They show what figures are normal.
	calmServers = 12
	calmPrefix  = "calm-"

	longestPeace = 60 // seconds between one server's troubles
)

// server is a simulated server on a port of its own. Only its troubles' goroutine changes it.
type server struct {
	index   int
	port    port
	random  *rand.Rand
	process http.Handler // what it answers when it is well

	answering atomic.Pointer[http.Handler]
}

// port is where a server is reached.
type port interface {
	open(http.Handler)
	close() // and every connection with it
}

type tcpPort struct {
	address   string
	listening *http.Server
}

func (p *tcpPort) open(h http.Handler) {
	listener := rig.Must(net.Listen("tcp", p.address))
	server := &http.Server{Handler: h}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	p.listening = server
}

func (p *tcpPort) close() { rig.Check(p.listening.Close()) }

func newServer(index int, seed uint64, p port) *server {
	s := &server{index: index, port: p, random: rand.New(rand.NewPCG(seed, uint64(index)))}
	s.boot()
	return s
}

// startFleet returns the servers as named targets.
func startFleet(count int, seed uint64, troublesEnd time.Time) (targets []string) {
	for i := range count {
		address := reservePort()
		s := newServer(i, seed, &tcpPort{address: address})
		name := fmt.Sprint(calmPrefix, i)
		if i >= calmServers {
			name = fmt.Sprint("troubled-", i)
			go s.suffer(troublesEnd, longestPeace)
		}
		targets = append(targets, name+"="+address)
	}
	return targets
}

// reservePort binds a socket that never listens, so that nothing else takes the port while its server is down.
func reservePort() (address string) {
	socket := rig.Must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	rig.Check(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	rig.Check(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	return fmt.Sprint("127.0.0.1:", rig.Must(syscall.Getsockname(socket)).(*syscall.SockaddrInet4).Port)
}

// boot starts a new process, whose counters begin again.
func (s *server) boot() {
	kind := s.index % calmServers
	s.process = sim.NewFleet(sim.Options{Instances: kind + 1, Seed: s.random.Uint64(), Start: time.Now()})[kind].Handler(time.Now)
	s.answer(s.process)
	s.listen()
}

func (s *server) answer(h http.Handler) { s.answering.Store(&h) }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*s.answering.Load()).ServeHTTP(w, r)
}

func (s *server) listen() { s.port.open(s) }

// refuse closes the port and every connection for a while.
func (s *server) refuse(spell time.Duration) {
	s.port.close()
	time.Sleep(spell)
}

// between picks a span of so many seconds.
func (s *server) between(least, most float64) time.Duration {
	return time.Duration((least + s.random.Float64()*(most-least)) * float64(time.Second))
}

func (s *server) suffer(end time.Time, peace float64) {
	time.Sleep(s.between(3, peace))
	for time.Until(end) > longestTrouble {
		troubles[s.random.IntN(len(troubles))](s)
		s.answer(s.process)
		time.Sleep(s.between(5, peace))
	}
}
