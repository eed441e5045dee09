package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// pod is the part of a Kubernetes pod that llmtop reads.
type pod struct {
	Metadata struct {
		Name, Namespace, ResourceVersion, DeletionTimestamp string

		Labels      map[string]string
		Annotations struct {
			Scrape string `json:"prometheus.io/scrape"`
			Scheme string `json:"prometheus.io/scheme"`
			Port   string `json:"prometheus.io/port"`
			Path   string `json:"prometheus.io/path"`
		}
	}
	Spec struct {
		NodeName string

		InitContainers, Containers []container
	}
	Status struct {
		Phase, PodIP string

		Conditions                               []condition
		InitContainerStatuses, ContainerStatuses []containerStatus
	}

	knownServers []server // once they have been worked out
}

type container struct {
	Name, Image   string
	Command, Args []string
	RestartPolicy string
	Env           []variable
	Ports         []containerPort
	Resources     struct {
		Limits map[string]json.RawMessage
		Claims []struct{ Name string }
	}
}

type variable struct {
	Name, Value string
	ValueFrom   struct{ FieldRef struct{ FieldPath string } }
}

type containerPort struct {
	Name          string
	ContainerPort int
}

type condition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time
}

type containerStatus struct {
	Name  string
	Ready bool
	State struct {
		Waiting, Terminated *struct{ Reason, Message string }
		Running             *struct{ StartedAt time.Time }
	}
}

func (p *pod) key() string { return p.Metadata.Namespace + "/" + p.Metadata.Name }

func (p *pod) hasEnded() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

// isTerminating is true from a pod's deletion to the end of its grace period, in which it may finish its requests.
func (p *pod) isTerminating() bool { return p.Metadata.DeletionTimestamp != "" }

// unmet returns the pod's condition of some type, if that is False.
func (p *pod) unmet(kind string) (condition, bool) {
	i := slices.IndexFunc(p.Status.Conditions, func(c condition) bool { return c.Type == kind && c.Status == "False" })
	if i < 0 {
		return condition{}, false
	}
	return p.Status.Conditions[i], true
}

// obstacle says why a container cannot be scraped yet, and what to do. It is empty if it can be.
func (p *pod) obstacle(name string) string {
	cause := p.whyNotRunning(name)
	if own, _ := p.statusOf(name); cause == "" && p.neverReady(own) {
		cause = "the pod is running but not ready, as while it loads its model"
	}
	if cause == "" {
		return ""
	}
	remedy := fmt.Sprintf("see kubectl describe pod -n %s %s", p.Metadata.Namespace, p.Metadata.Name)
	return model.Printable(cause) + "; " + model.Printable(remedy)
}

// whyNotRunning is empty for a container that runs.
func (p *pod) whyNotRunning(name string) string {
	own, isSidecar := p.statusOf(name)
	_, addressErr := netip.ParseAddr(p.Status.PodIP)
	if isSidecar && own.State.Running != nil && addressErr == nil {
		return "" // the pod stays Pending while later init containers run
	}
	cause := cmp.Or(p.unscheduled(), p.initializing(), own.stopped())
	if cause == "" && (p.Status.Phase != "Running" || addressErr != nil) {
		return "the pod is not running yet"
	}
	return cause
}

func (p *pod) statusOf(name string) (own containerStatus, isSidecar bool) {
	all := slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
	i := slices.IndexFunc(all, func(s containerStatus) bool { return s.Name == name })
	if i < 0 {
		return containerStatus{}, false
	}
	return all[i], i < len(p.Status.InitContainerStatuses)
}

func (p *pod) unscheduled() string {
	c, unmet := p.unmet("PodScheduled")
	if !unmet {
		return ""
	}
	return explained(cmp.Or(c.Reason, "not scheduled"), c.Message)
}

func (p *pod) initializing() string {
	if p.Status.Phase == "Running" {
		return ""
	}
	for _, s := range p.Status.InitContainerStatuses {
		if !s.Ready {
			return "init " + cmp.Or(s.stopped(), "container "+s.Name+" is running")
		}
	}
	return ""
}

func (s containerStatus) stopped() string {
	state := cmp.Or(s.State.Waiting, s.State.Terminated)
	if state == nil {
		return ""
	}
	return explained("container "+s.Name+": "+cmp.Or(state.Reason, "not running"), state.Message)
}

// neverReady tells a server that is still starting from one that fails its probe under load, which is worth watching.
func (p *pod) neverReady(own containerStatus) bool {
	const reportingLag = 10 * time.Second
	ready, unmet := p.unmet("Ready")
	if !unmet || own.Ready {
		return false
	}
	if own.State.Running == nil {
		return true
	}
	unreadyAfter := ready.LastTransitionTime.Sub(own.State.Running.StartedAt)
	return unreadyAfter < reportingLag
}

func explained(reason, message string) string {
	if message == "" {
		return reason
	}
	return reason + " (" + strings.TrimSuffix(message, ".") + ")"
}
