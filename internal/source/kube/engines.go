package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// program is a kind of server, as a container shows it.
type program struct {
	image, command *regexp.Regexp
	flag, variable string // each sets the port of its metrics
	port           int
}

func newProgram(image, command, flag, variable string, port int) *program {
	return &program{regexp.MustCompile(image), regexp.MustCompile(`(^|[ /])(` + command + `)( |$)`), flag, variable, port}
}

var (
	exporter = newProgram(`dcgm-exporter[^/]*$`, `dcgm-exporter`, "--address", "DCGM_EXPORTER_LISTEN", 9400)
	unknown  = &program{flag: "--port", port: 8000}

	// Those that wrap another engine come before it.
	programs = []*program{
		exporter,
		newProgram(`tritonserver[^/]*$`, `tritonserver`, "--metrics-port", "", 8002),
		newProgram(`(^|/)nim/`, `nim_llm_sdk\S*`, "--port", "NIM_SERVER_PORT", 8000),
		newProgram(`dynamo-frontend[^/]*$`, `dynamo\.frontend`, "--http-port", "DYN_HTTP_PORT", 8000),
		newProgram(`ai-dynamo/[^/]*-runtime$`, `dynamo\.(vllm|sglang|trtllm)`, "", "DYN_SYSTEM_PORT", 9090),
		newProgram(`vllm[^/]*$|llm-d-(cuda|rocm|xpu|cpu)[^/]*$`, `vllm serve|vllm\.entrypoints\S+`, "--port", "", 8000),
		newProgram(`sglang[^/]*$`, `sglang serve|sglang\.launch_server`, "--port", "", 30000),
		newProgram(`llama[.-]?cpp[^/]*$`, `llama-server`, "--port", "LLAMA_ARG_PORT", 8080),
		newProgram(`text-generation-inference[^/]*$`, `text-generation-launcher`, "--port", "PORT", 80),
		newProgram(`tensorrt-llm(/release)?$`, `trtllm-serve`, "--port", "", 8000),
		newProgram(`lmdeploy[^/]*$`, `lmdeploy serve`, "--server-port", "", 23333),
		newProgram(`(^|/)ollama$`, `ollama serve`, "", "OLLAMA_HOST", 11434),
	}

	tagAndDigest = regexp.MustCompile(`(:[^/:@]*)?(@.*)?$`)
	notAnEngine  = regexp.MustCompile(`(operator|controller|router|proxy|benchmark)[^/]*$`)
	variableUse  = regexp.MustCompile(`^\$[({]?(\w+)[)}]?$`)
)

// program goes by the command before the image, since one image can hold several.
func (c container) program() *program {
	line := strings.Join(c.words(), " ")
	if i := slices.IndexFunc(programs, func(p *program) bool { return p.command.MatchString(line) }); i >= 0 {
		return programs[i]
	}
	image := tagAndDigest.ReplaceAllString(strings.ToLower(c.Image), "")
	if i := slices.IndexFunc(programs, func(p *program) bool { return p.image.MatchString(image) }); i >= 0 && !notAnEngine.MatchString(image) {
		return programs[i]
	}
	return unknown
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
func (p *pod) server() (container, *program) {
	containers := p.Spec.Containers
	for _, c := range containers {
		if known := c.program(); known != unknown && known != exporter {
			return c, known
		}
	}
	if len(containers) == 0 {
		return container{}, unknown
	}
	i := slices.IndexFunc(containers, container.hasAccelerator)
	if i < 0 {
		i = slices.IndexFunc(containers, func(c container) bool { return len(c.Ports) > 0 })
	}
	c := containers[max(i, 0)]
	return c, c.program()
}

func (p *pod) isExporter() bool {
	_, program := p.server()
	return program == exporter
}

// isEngine takes an annotated pod on trust. Across a cluster, which has hundreds, it must also have an accelerator.
func (p *pod) isEngine(clusterWide bool) bool {
	c, program := p.server()
	scrape := p.Metadata.Annotations.Scrape
	if program != unknown {
		return scrape != "false"
	}
	return scrape == "true" && (!clusterWide || c.hasAccelerator())
}

// port finds where a container's metrics are. It returns 0 if the user has named a port that the pod lacks.
func (p *pod) port(given string, c container, program *program) int {
	if given != "" {
		port := portNumber(given)
		for _, other := range p.Spec.Containers {
			port = cmp.Or(port, other.namedPort(given))
		}
		return port
	}
	port := cmp.Or(portNumber(p.Metadata.Annotations.Port), c.portIn(c.flag(program.flag)), c.portIn(c.variable(program.variable)),
		c.namedPort("metrics"), c.namedPort("http-metrics"))
	switch {
	case port != 0:
		return port
	case len(c.Ports) == 0, slices.ContainsFunc(c.Ports, func(p containerPort) bool { return p.ContainerPort == program.port }):
		return program.port
	case program.flag == "--metrics-port": // its other ports have none
		return program.port
	}
	return cmp.Or(c.namedPort("http"), c.Ports[0].ContainerPort)
}

func (c container) namedPort(name string) int {
	if i := slices.IndexFunc(c.Ports, func(p containerPort) bool { return p.Name == name }); i >= 0 {
		return c.Ports[i].ContainerPort
	}
	return 0
}

func (c container) flag(name string) (value string) {
	words := c.words()
	for i, word := range words {
		if key, joined, isJoined := strings.Cut(word, "="); key == name && isJoined {
			value = joined
		} else if word == name && i+1 < len(words) {
			value = words[i+1]
		}
	}
	return strings.Trim(value, `"';\`)
}

func (c container) variable(name string) (value string) {
	for _, variable := range c.Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

// portIn reads PORT, HOST:PORT, or a variable that holds one of those.
func (c container) portIn(text string) int {
	if use := variableUse.FindStringSubmatch(text); use != nil {
		text = c.variable(use[1])
	}
	return portNumber(text[strings.LastIndex(text, ":")+1:])
}
