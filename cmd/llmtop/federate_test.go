//go:build real && unix

package main

import (
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/tinymodel"
)

func TestRealFederationGivesTheFiguresOfDirectScraping(t *testing.T) {
	weights := modelFile(t, tinymodel.Slow)
	var servers []*realServer
	var urls []string
	for slots := 1; slots <= 2; slots++ {
		server := llamaServer(t, "--model", weights, "--parallel", strconv.Itoa(slots), "--ctx-size", "8192")
		server.start()
		servers = append(servers, server)
		urls = append(urls, server.url)
	}
	prometheus := prometheusScraping(t, urls)
	prometheus.start()
	prometheus.running.await("a scrape of each server", func() bool { return len(prometheus.query("up == 1", time.Now())) == 2 })
	flags := []string{"--json", "--no-local", "--interval", "250ms"}
	direct := start(t, llmtop(t, append(flags, urls...)...))
	federated := start(t, llmtop(t, append(flags, "all="+prometheus.url+"/federate?match[]="+url.QueryEscape(`{job="llm"}`))...))

	// The loads differ, so that neither sums nor swapped rows pass.
	awaitAgreement := func(what string, holds func(server int, in instance) bool) {
		t.Helper()
		var want [2]instance
		direct.awaitFrame(what, func(f frame) bool {
			for i, address := range urls {
				want[i] = f.instance(strings.TrimPrefix(address, "http://"))
			}
			return holds(0, want[0]) && holds(1, want[1])
		})
		federated.awaitFrame(what+" through /federate", func(f frame) bool {
			return len(f.Instances) == 2 && agree(f.instance("all#"+want[0].ID), want[0]) && agree(f.instance("all#"+want[1].ID), want[1])
		})
	}
	for i, server := range servers {
		must(t, (&load{t: t, url: server.url}).stream(t.Context(), 10*(i+1)))
	}
	awaitAgreement("the first answers", func(i int, in instance) bool { return in.Running == 0 && in.OutputTotal == float64(10*(i+1)) })

	for i, server := range servers {
		defer (&load{t: t, url: server.url}).start(3*(i+1), 3000)()
	}
	awaitAgreement("queues", func(i int, in instance) bool { return in.Running == float64(i+1) && in.Waiting == float64(2*(i+1)) })
	federated.awaitFrame("tokens/s of both", func(f frame) bool {
		flows := func(in instance) bool { return in.OutputRate != nil && *in.OutputRate > 0 }
		return len(f.Instances) == 2 && flows(f.Instances[0]) && flows(f.Instances[1])
	})
}

func agree(a, b instance) bool {
	isSameServer := a.State == b.State && a.Engine == b.Engine && a.Restarts == b.Restarts
	return isSameServer && a.Running == b.Running && a.Waiting == b.Waiting && a.OutputTotal == b.OutputTotal
}
