// Command llmtop is top for LLM inference servers.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/text/secret"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

// jobError is a failure to do the job. Any other error is wrong usage.
type jobError struct{ error }

// exitStatus ends llmtop with that status, and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	// net/http logs bytes that a server sends unasked. They would spoil the screen, and can echo a token.
	log.SetOutput(io.Discard)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // a recorder under nohup must outlive its login
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	var config configuration
	cmd, err := rootCommand(&config).ExecuteContextC(ctx)
	status := exitStatusOf(cmd, err, &config)
	stderr.Flush()
	stop()
	os.Exit(status)
}

// exitStatusOf also tells of the error.
func exitStatusOf(cmd *cobra.Command, err error, config *configuration) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	cause := secret.Text(config.locate(err).Error(), secret.Known{Addresses: os.Args[1:]})
	if cmd.Name() == "check" {
		asJSON, _ := cmd.Flags().GetBool("json")
		if batch.WriteFailure(os.Stdout, cause, asJSON) != nil {
			say(cause)
		}
		return int(batch.Unknown)
	}
	say(cause)
	if _, failed := errors.AsType[jobError](err); failed {
		return exitFailed
	}
	return exitUsage
}

func rootCommand(config *configuration) *cobra.Command {
	flags := watchFlags{sourceFlags: sourceFlags{config: config}}
	root := &cobra.Command{
		Use:   "llmtop [TARGET...]",
		Short: "top for LLM inference servers",
		Long: `llmtop is top for LLM inference servers. It shows the load, speed and latency of one server or a fleet.

With no TARGET it watches the config's targets, or else the servers that it finds on this machine. A TARGET is:
  8000, gpu1:8000, a URL, NAME=one of those   one server or exporter
  'gpu[01-16]:8000'                           a range
  @FILE, dns+HOST:PORT, dnssrv+NAME           a list or a name, followed as it changes
  k8s://NAMESPACE[?selector=app=vllm]         pods
  ssh://[USER@]HOST/8000                      that host's own port, and its GPUs
  prom+http://HOST:9090                       what Prometheus already scrapes
  a file, or -                                a saved page`,
		Example: `  llmtop 8000                        one server on this machine
  llmtop gpu1:8000 gpu2:8000         a fleet
  llmtop --once --json gpu1:8000     one frame, for a script
  llmtop record gpu1:8000 &          keep the last 30 days
  llmtop replay --from 03:00         see what happened then
  llmtop demo                        a simulated fleet`,
		Args:                       cobra.ArbitraryArgs,
		Version:                    version(),
		SilenceUsage:               true,
		SilenceErrors:              true,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, args []string) error { return watchTargets(cmd, &flags, args) },
	}
	root.PersistentFlags().StringVar(&config.path, "config", "",
		"`file` of defaults, targets and fleets (default $XDG_CONFIG_HOME/llmtop/config.yaml)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return config.load(cmd) }
	flags.register(root)
	flags.registerLive(root)
	flags.recall.register(root)
	flags.registerProbe(root)
	flags.sourceFlags.register(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		withoutProbe(demoCommand()),
		probeCommand(config),
		recordCommand(config),
		markCommand(),
		replayCommand(config),
		reportCommand(config),
		incidentsCommand(config),
		checkCommand(config),
		capacityCommand(config),
		rawCommand(),
		fieldsCommand(),
		enginesCommand(),
		themesCommand(),
		manCommand(),
	)
	return root
}
