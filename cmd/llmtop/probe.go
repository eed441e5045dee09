package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/source/inventory"
	"github.com/llmtop/llmtop/internal/source/probe"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/scrape"
)

type probeFlags struct {
	sourceFlags
	requests, concurrency, maxTokens int
	model                            string
	json                             bool
}

func probeCommand(config *configuration) *cobra.Command {
	flags := probeFlags{sourceFlags: sourceFlags{config: config}}
	cmd := &cobra.Command{
		Use:   "probe TARGET",
		Short: "Send streaming requests, and time them as a client",
		Long: `Sends real streaming requests to one OpenAI-compatible server, and shows their TTFT, ITL and end-to-end time
beside the server's own figures for the same span. The requests load or wake the model, as any client's do.`,
		Example: "  llmtop probe gpu1:8000 --requests 50 --concurrency 4",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return runProbe(cmd, &flags, args) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.IntVar(&flags.requests, "requests", 10, "`number` of requests")
	set.IntVar(&flags.concurrency, "concurrency", 1, "`number` of requests at a time")
	set.IntVar(&flags.maxTokens, "max-tokens", probe.DefaultMaxTokens, "most `tokens` in an answer")
	set.StringVar(&flags.model, "model", "",
		"`name` of the model (default: the one that the server's metrics or /v1/models name first)")
	set.BoolVar(&flags.json, "json", false, "print one JSON object")
	flags.registerCommon(cmd)
	flags.register(cmd)
	flags.connection.timeout.value = probe.DefaultTimeout
	timeout := set.Lookup("timeout")
	timeout.Usage, timeout.DefValue = "for one request", timeout.Value.String()
	for _, name := range []string{"fleet", "gpus", "batch-limit", "no-local"} { // accepted, though one server's requests need none of them
		set.Lookup(name).Hidden = true
	}
	return cmd
}

func (f *probeFlags) check() error {
	switch {
	case f.requests < 1 || f.requests > 1_000_000:
		return flagerr.New("requests", "must be from 1 to 1,000,000")
	case f.concurrency < 1 || f.concurrency > 10_000:
		return flagerr.New("concurrency", "must be from 1 to 10,000")
	case f.maxTokens < 1:
		return flagerr.New("max-tokens", "must be at least 1, and 2 for an ITL")
	}
	return nil
}

func runProbe(cmd *cobra.Command, flags *probeFlags, args []string) error {
	const scrapeInterval, longestScrape = 500 * time.Millisecond, 10 * time.Second
	if err := flags.check(); err != nil {
		return err
	}
	options, err := flags.scrapeOptions(scrapeInterval)
	if err != nil {
		return err
	}
	client := probe.Client{Model: flags.model, MaxTokens: flags.maxTokens, Timeout: options.Timeout}
	options.Timeout, options.Now = min(options.Timeout, longestScrape), monitor.SteadyClock()
	sources, err := flags.open(cmd, args, options)
	if err != nil {
		return err
	}
	defer sources.Close()
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	target, err := onlyServer(ctx, sources, options.Timeout)
	if err != nil {
		return err
	}
	pool := scrape.NewPool([]scrape.Target{target}, options)
	client.Endpoint = pool.Endpoint(target)
	result := client.RunBeside(ctx, pool, options.Catalog, flags.requests, flags.concurrency)
	result.Target = target.ID()
	if flags.json {
		err = json.NewEncoder(os.Stdout).Encode(result)
	} else {
		_, err = fmt.Print(result.Text())
	}
	switch {
	case err != nil:
		return jobError{err}
	case result.Requests == 0:
		return jobError{errors.New("stopped before any request had ended")}
	case result.Failed == result.Requests:
		return jobError{errors.New("no request worked: " + result.Failures[0].Error)}
	}
	return nil
}

// probeInterval is a duration, or off, with which a flag can undo the config's.
type probeInterval struct{ spanFlag }

func (f *probeInterval) Set(text string) error {
	if text == "off" || text == "0" {
		f.value = 0
		return nil
	}
	return f.spanFlag.Set(text)
}

// registerProbe adds --probe to a command that scrapes the user's servers.
func (f *sourceFlags) registerProbe(cmd *cobra.Command) {
	f.probe.least = shortest
	cmd.Flags().Var(&f.probe, "probe", "also time a real request to each instance this often")
	cmd.Flags().Lookup("probe").DefValue = "off"
}

// withoutProbe makes the demo refuse --probe with a reason, and ignore the config's.
func withoutProbe(demo *cobra.Command) *cobra.Command {
	demo.Flags().String("probe", "", "")
	demo.Flags().Lookup("probe").Hidden = true
	demo.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("probe") {
			return errors.New("the demo's servers only simulate metrics, and take no requests; use --probe with a real server")
		}
		return nil
	}
	return demo
}

// onlyServer returns the one server that the sources stand for.
func onlyServer(ctx context.Context, sources *inventory.Inventory, patience time.Duration) (scrape.Target, error) {
	servers, err := sources.Servers(ctx, patience)
	switch {
	case err != nil:
		err = jobError{err}
	case len(servers) == 0:
		err = errors.New("probe needs a running server's address, such as gpu1:8000; a saved page or a prom+ URL takes no requests")
	case len(servers) > 1:
		err = fmt.Errorf("this target stands for %d servers, and probe takes one; "+
			"narrow it, or watch them all with `llmtop --probe 10s`", len(servers))
	default:
		return servers[0], nil
	}
	return scrape.Target{}, err
}
