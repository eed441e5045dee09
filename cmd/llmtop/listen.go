package main

import (
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/output/expose"
	"github.com/llmtop/llmtop/internal/text/flagerr"
)

// listenFlag says where to serve /metrics. Empty is nowhere.
type listenFlag string

func (f *listenFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "listen", "", "serve /metrics for Prometheus at this `address`; a bare port is on loopback")
}

// exposure is a run's --listen. It takes its port early, so that a failure leaves no recording behind.
type exposure struct {
	listener net.Listener // nil if there is none
}

func (f listenFlag) open() (exposure, error) {
	if f == "" {
		return exposure{}, nil
	}
	address, err := expose.Address(string(f))
	if err != nil {
		return exposure{}, flagerr.Wrap("listen", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return exposure{}, jobError{fmt.Errorf("cannot serve /metrics: %w; give --listen another port or address", err)}
	}
	return exposure{listener: listener}, nil
}

// serve goes on until stop is called.
func (e exposure) serve(m *monitor.Monitor, o expose.Options) (stop func()) {
	if e.listener == nil {
		return func() {}
	}
	o.Version = version()
	o.IsSilenced = func() bool { return m.Marks.Silence(time.UTC) != "" }
	return expose.Serve(e.listener, m, o)
}

// announce tells the address, which the system chooses for port 0.
func (e exposure) announce() {
	if e.listener != nil {
		say(fmt.Sprintf("serving http://%s/metrics", e.listener.Addr()))
	}
}
