package kube

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/model"
)

// pod is the part of a Kubernetes pod that llmtop reads.
type pod struct {
	Metadata struct {
		Name, Namespace, ResourceVersion, DeletionTimestamp string

		CreationTimestamp time.Time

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
		Phase, PodIP, Reason, Message string

		StartTime time.Time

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
	Name             string
	Ready            bool
	RestartCount     int
	State, LastState struct {
		Waiting    *struct{ Reason, Message string }
		Running    *struct{ StartedAt time.Time }
		Terminated *ending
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

func (p *pod) obstacle(name string) string {
	own, _ := p.statusOf(name)
	cause := podcause.Cause{Words: p.whyNotRunning(name)}
	switch {
	case cause.Words != "":
		if p.Status.Phase == "Pending" {
			cause.Since = p.Metadata.CreationTimestamp
		}
	case !p.neverReady(own):
		return ""
	case own.crashes() != "":
		cause.Words = "container " + name + " " + own.crashes() + ", and is not ready again"
	default:
		cause.Words = "the pod is running but not ready, as while it loads its model"
	}
	if own.State.Running != nil {
		cause.Since = own.State.Running.StartedAt
	}
	return p.tell(cause)
}

func (p *pod) tell(cause podcause.Cause) string {
	cause.Words = model.Printable(cause.Words)
	return cause.Of(model.Printable(p.Metadata.Namespace), model.Printable(p.Metadata.Name))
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
	name := "container " + s.Name
	waiting := s.State.Waiting
	switch {
	case s.State.Terminated != nil:
		return name + " " + s.crashes()
	case waiting == nil:
		return ""
	case waiting.Reason == "CrashLoopBackOff" && s.crashes() != "": // its message only names the pod again
		return name + " " + s.crashes() + ", and is in " + waiting.Reason
	}
	return explained(name+": "+cmp.Or(waiting.Reason, "not running"), waiting.Message)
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
	return reason + " (" + strings.TrimRight(message, ". ") + ")"
}
