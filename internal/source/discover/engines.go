package discover

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/source/local"
)

// engine says how a server is started, and how it is told the port of its metrics.
type engine struct {
	name     string
	command  *regexp.Regexp // matches what commandOf returns
	flags    []string
	variable string
	port     int // the default, if there is one
}

func command(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)( |$)`) }

var portFlag = []string{"--port"}

var engines = []engine{
	{"vLLM", command(`vllm serve|vllm\.entrypoints\.((openai\.)?api_server|cli\.main serve)`), portFlag, "", 8000},
	{"SGLang", command(`sglang serve|sglang\.launch_server`), portFlag, "", 30000},
	{"llama.cpp", command(`llama-server|llama serve`), portFlag, "LLAMA_ARG_PORT", 8080},
	{"Ollama", command(`ollama (serve|start)`), nil, "OLLAMA_HOST", 11434},
	{"TGI", command(`text-generation-router\S*`), []string{"--port", "-p"}, "PORT", 3000},
	{"trtllm-serve", command(`trtllm-serve`), portFlag, "", 8000},
	{"Triton", command(`tritonserver`), []string{"--metrics-port"}, "", 8002},
	{"Dynamo", command(`dynamo\.frontend`), []string{"--http-port"}, "DYN_HTTP_PORT", 8000},
	{"a Dynamo worker", command(`dynamo\.(vllm|sglang|trtllm)`), nil, "DYN_SYSTEM_PORT", 0},
	{"LMDeploy", command(`lmdeploy serve api_server`), []string{"--server-port"}, "", 23333},
	{"Aphrodite", command(`aphrodite (run|serve)|aphrodite\.endpoints\.openai\.api_server`), portFlag, "", 2242},
	{"MAX", command(`max serve`), nil, "MAX_SERVE_METRICS_ENDPOINT_PORT", 8001},
	{"mistral.rs", command(`mistralrs(-server)?`), []string{"--port", "-p"}, "", 1234},
	{"Furnace", command(`furnace`), []string{"--port", "-p"}, "", 3000},
	{"LiteLLM", command(`litellm`), portFlag, "PORT", 4000},
	{"dcgm-exporter", command(`dcgm-exporter`), []string{"--address", "-a"}, "DCGM_EXPORTER_LISTEN", 9400},
}

var (
	python = regexp.MustCompile(`^[Pp]ython[\d.]*t?$`)
	// workerTitle is how engines rename their workers. VLLM_PROCESS_NAME_PREFIX changes vLLM's first word.
	workerTitle = regexp.MustCompile(`^(\w+::EngineCore|VLLM::|APHRODITE|sglang::)`)
	// workbench programs listen, and run other people's GPU code.
	workbench = regexp.MustCompile(`^(jupyter|ipykernel|notebook|marimo|tensorboard|code-server|node |torchrun|torch\.distributed|raylet|sshd)`)
)

// commandOf returns the name of a program, or of the script or module that Python runs, and then its arguments.
func commandOf(args []string) string {
	if len(args) > 0 && python.MatchString(path.Base(args[0])) {
		for args = args[1:]; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
			if len(args) > 1 && (args[0] == "-X" || args[0] == "-W") {
				args = args[1:]
			}
		}
	}
	if len(args) == 0 {
		return ""
	}
	return path.Base(args[0]) + " " + strings.Join(args[1:min(len(args), 3)], " ")
}

// engineOf returns nil for a program that is no known engine.
func engineOf(command string) *engine {
	if i := slices.IndexFunc(engines, func(e engine) bool { return e.command.MatchString(command) }); i >= 0 {
		return &engines[i]
	}
	return nil
}

// givenPort reads a port from a program's flags or else its environment, alone or at the end of an address.
func givenPort(p *local.Program, flags []string, variable string) (port int, given bool) {
	value := p.Option(flags...)
	if value == "" && variable != "" {
		value = p.Getenv(variable)
	}
	port, err := strconv.Atoi(strings.TrimSuffix(value[strings.LastIndex(value, ":")+1:], "/"))
	return port, err == nil
}

// defaultPorts are those of all engines.
func defaultPorts() []int {
	var ports []int
	for _, e := range engines {
		if e.port != 0 && !slices.Contains(ports, e.port) {
			ports = append(ports, e.port)
		}
	}
	return ports
}
