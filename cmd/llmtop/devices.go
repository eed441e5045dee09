package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/local"
	"github.com/llmtop/llmtop/scrape"
)

// localSources returns readers of this machine's GPUs and processes, if any target is on it.
func localSources(targets []scrape.Target, interval time.Duration) (sources []scrape.Target, stop func()) {
	options := local.Options{Root: cmp.Or(os.Getenv("LLMTOP_ROOT"), "/"), Interval: interval}
	for _, t := range targets {
		if port, isLocal := t.LocalPort(); isLocal && !slices.Contains(options.Ports, port) {
			options.Ports = append(options.Ports, port)
		}
	}
	if len(options.Ports) == 0 {
		return nil, func() {}
	}
	found, stop := local.Open(options)
	for _, source := range found {
		sources = append(sources, scrape.Source(source.Name, source.Read))
	}
	return sources, stop
}

var gpuList = regexp.MustCompile(`^(\d{1,4}|[\w:.-]{8,})(,(\d{1,4}|[\w:.-]{8,}))*$`)

// assignGPUs applies the values of --gpus.
func assignGPUs(targets []scrape.Target, assignments []string) error {
	for _, assignment := range assignments {
		cut := strings.LastIndex(assignment, "=")
		if cut < 1 || !gpuList.MatchString(assignment[cut+1:]) {
			return errors.New("--gpus: write a target, =, and its GPUs' indexes or UUIDs, as in gpu1:8000=0,1")
		}
		id := assignment[:cut]
		if parsed, err := scrape.ParseTargets([]string{id}); err == nil && !slices.ContainsFunc(targets, func(t scrape.Target) bool { return t.ID() == id }) {
			id = parsed[0].ID()
		}
		i := slices.IndexFunc(targets, func(t scrape.Target) bool { return t.ID() == id })
		if i < 0 {
			return fmt.Errorf("--gpus: no target matches the one before =%s; give its name if it has one, else write it as you did", assignment[cut+1:])
		}
		targets[i] = targets[i].WithGPUs(strings.Split(assignment[cut+1:], ","))
	}
	return nil
}
