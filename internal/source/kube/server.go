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

func (c container) engine() *launch.Engine {
	return cmp.Or(launch.OfContainer(c.Image, c.words()), unknownEngine)
}

// words splits the command line, and so any shell script in it.
func (c container) words() []string {
	return strings.Fields(strings.Join(slices.Concat(c.Command, c.Args), " "))
}

func (c container) hasAccelerator() bool {
	for resource := range c.Resources.Limits {
		if strings.Contains(resource, "/") { // nvidia.com/gpu, google.com/tpu and the like
			return true
		}
	}
	return false
}

// server picks the container that serves, from among any sidecars.
func (p *pod) server() (container, *launch.Engine) {
	containers := p.Spec.Containers
	if len(containers) == 0 {
		return container{}, unknownEngine
	}
	for _, c := range containers {
		if engine := c.engine(); engine != unknownEngine && engine != launch.Exporter {
			return c, engine
		}
	}
	i := slices.IndexFunc(containers, container.hasAccelerator)
	if i < 0 {
		i = slices.IndexFunc(containers, func(c container) bool { return len(c.Ports) > 0 })
	}
	c := containers[max(i, 0)]
	return c, c.engine()
}

func (p *pod) isExporter() bool {
	_, engine := p.server()
	return engine == launch.Exporter
}

// isEngine takes an annotated pod on trust. Across a cluster, which has hundreds, it must also have an accelerator.
func (p *pod) isEngine(clusterWide bool) bool {
	c, engine := p.server()
	scrape := p.Metadata.Annotations.Scrape
	switch {
	case engine != unknownEngine:
		return scrape != "false"
	case clusterWide && !c.hasAccelerator():
		return false
	}
	return scrape == "true"
}

// port finds where a container's metrics are. It returns 0 if the user has named a port that the pod lacks.
func (p *pod) port(given string, c container, engine *launch.Engine) int {
	if given != "" {
		port := portNumber(given)
		for _, other := range p.Spec.Containers {
			port = cmp.Or(port, other.namedPort(given))
		}
		return port
	}
	return cmp.Or(
		portNumber(p.Metadata.Annotations.Port),
		c.configuredPort(engine),
		c.namedPort("metrics"),
		c.namedPort("http-metrics"),
		c.likeliestPort(engine),
	)
}

// configuredPort reads the engine's flags, and then its variable. It returns 0 if none sets the port.
func (c container) configuredPort(engine *launch.Engine) int {
	// Each flag is read alone, since in a shell script a short one such as -p may be another program's.
	for _, name := range engine.PortFlags {
		value := strings.Trim(launch.Flag(c.words(), name), `"';\`)
		if port := c.portIn(value); port != 0 {
			return port
		}
	}
	return c.portIn(c.variable(engine.PortVariable))
}

// likeliestPort is the engine's default, unless the container lists only other ports that could have its metrics.
func (c container) likeliestPort(engine *launch.Engine) int {
	usual := engine.ContainerPort()
	listsUsual := slices.ContainsFunc(c.Ports, func(p containerPort) bool { return p.ContainerPort == usual })
	if listsUsual || len(c.Ports) == 0 || engine.OwnMetricsPort {
		return usual
	}
	return cmp.Or(c.namedPort("http"), c.Ports[0].ContainerPort)
}

func (c container) namedPort(name string) int {
	if i := slices.IndexFunc(c.Ports, func(p containerPort) bool { return p.Name == name }); i >= 0 {
		return c.Ports[i].ContainerPort
	}
	return 0
}

func (c container) variable(name string) (value string) {
	for _, variable := range c.Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

// variableUse matches $PORT, ${PORT} and Kubernetes's own $(PORT).
var variableUse = regexp.MustCompile(`^\$[({]?(\w+)[)}]?$`)

// portIn reads a port, an address, or a variable that holds one of those. It returns 0 for other text.
func (c container) portIn(text string) int {
	if use := variableUse.FindStringSubmatch(text); use != nil {
		text = c.variable(use[1])
	}
	port, _ := launch.PortIn(text)
	return port
}
