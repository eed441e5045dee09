package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/source/discover"
	"github.com/llmtop/llmtop/internal/source/kube"
	"github.com/llmtop/llmtop/internal/source/promapi"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const promPrefix = "prom+"

var (
	targetName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	namedSSH   = regexp.MustCompile(`^(?:([A-Za-z0-9._-]+)=)?(ssh://.*)$`)
)

// add takes in a target of any form.
func (f *sourceFlags) add(s *sources, t config.Target, options scrape.Options) error {
	access, err := f.access(t)
	if err != nil {
		return err
	}
	own := func(target scrape.Target) scrape.Target {
		return target.WithAbout(labelled(target.About(), t.Labels)).WithGPUs(t.GPUs).WithAccess(access)
	}
	s.labels = slices.AppendSeq(s.labels, maps.Keys(t.Labels))
	var find scrape.Finder
	switch text := strings.TrimSpace(t.URL); {
	case t.Name != "" && !targetName.MatchString(t.Name):
		return fmt.Errorf("%q cannot name a target; use letters, digits, '.', '_' and '-'", t.Name)
	case len(t.GPUs) > 0 && !gpuList.MatchString(strings.Join(t.GPUs, ",")):
		return errors.New("gpus are indexes on the target's host, or UUIDs, as in [0, 1]")
	case text == "-" && term.IsTerminal(int(os.Stdin.Fd())):
		return errors.New("- reads a page from standard input, which is the terminal; pipe one in, as in `curl -s HOST/metrics | llmtop -`")
	case strings.HasPrefix(text, "@"):
		find, err = discover.File(text[1:])
	case strings.HasPrefix(text, "dns+"), strings.HasPrefix(text, "dnssrv+"):
		find, err = discover.DNS(text)
	case strings.HasPrefix(text, "k8s://"):
		cluster := f.kube
		cluster.TLS = access.Over(options).TLS
		find, err = kube.New(text, cluster)
	case strings.HasPrefix(text, promPrefix):
		err = s.addPrometheus(text, access.Over(options), t.Labels)
	default:
		if t.Name != "" {
			text = t.Name + "=" + text
		}
		return s.addListed(text, own)
	}
	if err == nil && t.Name != "" {
		return errors.New("this target stands for many, so it cannot have a name; give it labels")
	}
	if err == nil && find != nil {
		s.finders = append(s.finders, namedFinder{t.URL, each(find, own)})
	}
	return err
}

// addListed takes in the forms whose targets are known at once: addresses, ranges of them, ssh:// and saved pages.
func (s *sources) addListed(text string, own func(scrape.Target) scrape.Target) error {
	texts := []string{text}
	if _, err := os.Stat(text); err != nil { // a file's name may have brackets
		if texts, err = discover.Expand(text); err != nil {
			return err
		}
	}
	for _, text := range texts {
		var targets []scrape.Target
		var err error
		if match := namedSSH.FindStringSubmatch(text); match == nil {
			targets, err = scrape.ParseTargets([]string{text})
		} else if targets, err = s.hosts.Targets(match[2]); err == nil {
			about := targets[0].About()
			about.ID, about.Name = cmp.Or(match[1], about.ID), match[1]
			targets[0] = targets[0].WithAbout(about)
		}
		if err != nil {
			return err
		}
		targets[0] = own(targets[0])
		if s.targets = append(s.targets, targets...); len(s.targets) > 2*scrape.MostTargets {
			_, err := scrape.Distinct(s.targets) // it words the limit
			return err
		}
	}
	return nil
}

func (s *sources) addPrometheus(text string, options scrape.Options, labels map[string]string) error {
	server, err := promapi.New(text, options)
	if err != nil {
		return err
	}
	s.feeds = append(s.feeds, func(ctx context.Context, interval func() time.Duration, deliver func(model.Sample)) {
		server.Follow(ctx, interval, func(sample model.Sample) {
			sample.Target = labelled(sample.Target, labels)
			if sample.State == model.Up && sample.Layout == nil {
				sample.Layout = noSeries // a recording wants a page with every sample that is up
			}
			deliver(sample)
		})
	})
	return nil
}

var noSeries = model.NewLayout(nil)

func labelled(about model.Target, labels map[string]string) model.Target {
	if len(labels) > 0 {
		all := maps.Collect(about.Labels.All())
		maps.Copy(all, labels)
		about.Labels = model.NewLabels(all)
	}
	return about
}

// each changes every target that a finder finds.
func each(find scrape.Finder, change func(scrape.Target) scrape.Target) scrape.Finder {
	return func(ctx context.Context, update func([]scrape.Target, error)) {
		find(ctx, func(found []scrape.Target, err error) {
			changed := make([]scrape.Target, len(found))
			for i, t := range found {
				changed[i] = change(t)
			}
			update(changed, err)
		})
	}
}

// access reads a target's own settings for tokens and TLS. It is nil if there are none.
func (f *sourceFlags) access(t config.Target) (access *scrape.Access, err error) {
	if len(t.Settings) == 0 {
		return nil, nil
	}
	var own connectionFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.register(set)
	own.ca, own.cert, own.key, own.insecure = f.connection.ca, f.connection.cert, f.connection.key, f.connection.insecure
	for _, setting := range t.Settings {
		if err := f.config.apply(set, setting); err != nil {
			return nil, err
		}
	}
	o, err := own.options(nil)
	if own.tokenFile == "" {
		o.Token = nil
	}
	return &scrape.Access{Token: o.Token, Header: o.Header, TLS: o.TLS}, err
}
