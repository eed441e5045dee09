package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/source/launch"
)

// unknownEngine is what is assumed of a container that runs no known engine.
var unknownEngine = &launch.Engine{PortFlags: []string{"--port"}, Port: 8000}

// server is a container that may serve metrics.
type server struct {
	container
	engine *launch.Engine
	call   launch.Call
}

// containers lists those that run for as long as the pod does. A native sidecar is an init container that always restarts.
func (p *pod) containers() []container {
	all := slices.Clone(p.Spec.Containers)
	for _, c := range p.Spec.InitContainers {
		if c.RestartPolicy == "Always" {
			all = append(all, c)
		}
	}
	return all
}

// servers lists the containers that run an engine or a router, with the main one first. If none does, it gives its best guess.
func (p *pod) servers() []server {
	if p.knownServers == nil {
		p.knownServers = p.findServers()
	}
	return p.knownServers
}

func (p *pod) findServers() []server {
	var known, others []server
	for _, c := range p.containers() {
		engine, call := launch.OfContainer(launch.Container{
			Image:   c.Image,
			Command: slices.Concat(c.Command, c.Args),
			Env:     p.environment(c),
			Rank:    p.rank(),
		})
		s := server{container: c, engine: cmp.Or(engine, unknownEngine), call: call}
		if engine == nil || engine == launch.Exporter {
			others = append(others, s)
		} else {
			known = append(known, s)
		}
	}
	if len(known) > 0 {
		slices.SortStableFunc(known, func(a, b server) int { return cmp.Compare(b.standing(), a.standing()) })
		return known
	}
	if len(others) == 0 {
		_, call := launch.OfContainer(launch.Container{})
		return []server{{engine: unknownEngine, call: call}}
	}
	i := slices.IndexFunc(others, server.hasAccelerator)
	if i < 0 {
		i = slices.IndexFunc(others, func(s server) bool { return len(s.Ports) > 0 })
	}
	return []server{others[max(i, 0)]}
}

// standing is greatest for the container that a pod is most surely about. An engine's image also runs tokenizers and clients.
func (s server) standing() int {
	switch {
	case s.engine.Router:
		return 1
	case s.hasAccelerator():
		return 3
	case s.call.NamesEngine():
		return 2
	}
	return 0
}

var labelField = regexp.MustCompile(`^metadata\.labels\['(.+)'\]$`)

// environment gives a variable that comes from elsewhere than the spec or a label no value.
func (p *pod) environment(c container) map[string]string {
	env := map[string]string{}
	for _, v := range c.Env {
		env[v.Name] = v.Value
		if field := labelField.FindStringSubmatch(v.ValueFrom.FieldRef.FieldPath); field != nil {
			env[v.Name] = p.Metadata.Labels[field[1]]
		}
	}
	return env
}

func (c container) hasAccelerator() bool {
	for resource := range c.Resources.Limits {
		if strings.Contains(resource, "/") { // nvidia.com/gpu, google.com/tpu and the like
			return true
		}
	}
	return len(c.Resources.Claims) > 0 // a device from dynamic resource allocation
}

func (p *pod) isExporter() bool { return p.servers()[0].engine == launch.Exporter }

// isEngine takes an annotated pod on trust. Across a cluster, which has hundreds, it must also have an accelerator.
func (p *pod) isEngine(clusterWide bool) bool {
	s := p.servers()[0]
	scrape := p.Metadata.Annotations.Scrape
	switch {
	case s.engine != unknownEngine:
		return scrape != "false"
	case clusterWide && !s.hasAccelerator():
		return false
	}
	return scrape == "true"
}

// givenPort reads port=. It returns 0 if the pod has no port of that name.
func (p *pod) givenPort(given string) int {
	port := portNumber(given)
	for _, c := range p.containers() {
		port = cmp.Or(port, c.namedPort(given))
	}
	return port
}

// ports finds where a server's metrics are. It returns several if the default depends on the engine's version.
func (s server) ports(annotated string) []int {
	configured, _ := s.call.GivenPort(s.engine)
	if port := cmp.Or(portNumber(annotated), configured, s.namedPort("metrics"), s.namedPort("http-metrics")); port != 0 {
		return []int{port}
	}
	usual := s.engine.ContainerPorts()
	if i := slices.IndexFunc(usual, s.listsPort); i >= 0 {
		return usual[i : i+1]
	}
	if len(s.Ports) == 0 || s.engine.OwnMetricsPort {
		return usual
	}
	return []int{cmp.Or(s.namedPort("http"), s.Ports[0].ContainerPort)}
}

// rankPorts lists the port of each data-parallel rank. An annotation or a named port could name only one of them.
func (s server) rankPorts() []int {
	first, _ := s.call.GivenPort(s.engine)
	return s.call.RankPorts(cmp.Or(first, s.engine.ContainerPorts()[0]), s.listsPort)
}

func (c container) listsPort(port int) bool {
	return slices.ContainsFunc(c.Ports, func(p containerPort) bool { return p.ContainerPort == port })
}

func (c container) namedPort(name string) int {
	if i := slices.IndexFunc(c.Ports, func(p containerPort) bool { return p.Name == name }); i >= 0 {
		return c.Ports[i].ContainerPort
	}
	return 0
}
