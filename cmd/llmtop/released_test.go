package main

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

// The files in testdata/released hold what scripts may rely on. They gain lines at a release, and never lose one.
var writeReleased = flag.Bool("release", false, "add today's flags, fields and JSON keys to testdata/released")

const (
	exampleRecording = "examples/overload.llmtop"
	fleetRecording   = "cmd/llmtop/testdata/released/simulated-fleet.llmtop"
)

// keepsReleased fails for each line of a file in testdata/released that is missing from today's.
func keepsReleased(t *testing.T, name string, today []string) {
	t.Helper()
	path := filepath.Join("testdata", "released", name)
	text, err := os.ReadFile(path)
	if err != nil && !*writeReleased {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range released {
		if !slices.Contains(today, line) {
			t.Errorf("%s: %q was released, and is gone", name, line)
		}
	}
	if *writeReleased {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, today))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReleasedFlagsKeepTheirNamesTypesAndDefaults(t *testing.T) {
	root := rootCommand(new(configuration))
	var today []string
	for _, cmd := range append(root.Commands(), root) {
		today = append(today, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			today = append(today, fmt.Sprintf("%s --%s %s default=%s", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
			if f.Shorthand != "" {
				today = append(today, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
			}
		})
	}
	keepsReleased(t, "flags.txt", today)
}

func TestReleasedFieldsKeepTheirKindsAndUnits(t *testing.T) {
	t.Parallel()
	var today []string
	for _, line := range run(t, 0, "fields").stdout.lines()[1:] {
		if line == "" {
			break
		}
		today = append(today, strings.Join(strings.Fields(line)[:3], " "))
	}
	keepsReleased(t, "fields.txt", today)
}

// keyPaths lists the path and the type of every value in a JSON document. Null is left out, since any figure may be null.
func keyPaths(path string, value any) (paths []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			paths = append(paths, keyPaths(path+"."+key, member)...)
		}
	case []any:
		paths = append(paths, path+" array")
		for _, item := range value {
			paths = append(paths, keyPaths(path+"[]", item)...)
		}
	default:
		paths = append(paths, fmt.Sprintf("%s %T", path, value))
	}
	return paths
}

// recordCancellations returns a recording of a server that counts them. The released ones are of vLLM V1, which cannot.
func recordCancellations(t *testing.T) (path string) {
	t.Helper()
	var scrapes atomic.Int64
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "vllm:num_requests_running 1\nvllm:request_success_total{finished_reason=\"abort\"} %d\n", scrapes.Add(1))
	})
	path = filepath.Join(t.TempDir(), "cancelling.llmtop")
	withEnoughTime(t, func(interval time.Duration) bool {
		_ = os.Remove(path)
		p := run(t, 0, "--json", "-n", "3", "-d", interval.String(), "--no-local", "--record", path, server)
		return !strings.Contains(p.stdout.String(), `"finish_cancelled_per_second":null`)
	})
	return path
}

func TestReleasedJSONKeysKeepTheirTypes(t *testing.T) {
	t.Parallel()
	example, simulated := inRepository(t, exampleRecording), inRepository(t, fleetRecording)
	server := serve(t, generating(new(atomic.Int64), vllm(1, 0)))
	cancelling := recordCancellations(t)
	for name, runs := range map[string][][]string{
		"frame-keys.txt": {
			{"replay", cancelling, "--from", "-1ms", "--group-by", "model"},
			{"replay", example, "-d", "10s", "--slo", "ttft=1s"},
			{"replay", simulated, "--from", "-1s", "--group-by", "model"},
		},
		"report-keys.txt": {
			{"report", example, "--slo", "ttft=1s"},
			{"report", cancelling, "--against", cancelling, "--group-by", "model"},
			{"report", simulated, "--against", example, "--group-by", "model"},
		},
		"probe-keys.txt": {{"probe", server, "--requests", "2"}},
	} {
		var today []string
		for _, args := range runs {
			p := run(t, 0, append(args, "--json")...)
			for _, line := range p.stdout.lines() {
				today = append(today, keyPaths("", decode[any](p, line))...)
			}
		}
		keepsReleased(t, name, today)
	}
}

func TestReleasedCSVColumnsKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	header := run(t, 0, "replay", inRepository(t, exampleRecording), "--csv", "-n", "1").stdout.lines()[0]
	var today []string
	for i, name := range strings.Split(header, ",") {
		today = append(today, fmt.Sprintf("%02d %s", i+1, name))
	}
	keepsReleased(t, "csv-columns.txt", today)
}

// The file is of format version 1, with GPUs, hosts and a finding.
func TestAReleasedRecordingOfAFleetOpensWhole(t *testing.T) {
	t.Parallel()
	p := run(t, 0, "report", "--json", inRepository(t, fleetRecording))
	got := decode[struct {
		Fleet struct {
			Out float64 `json:"output_tokens"`
		}
		Instances, GPUs, Problems []any
		Findings                  []struct{ ID, Instance string }
	}](p, p.stdout.lines()[0])
	summary := fmt.Sprint(got.Fleet.Out, len(got.Instances), len(got.GPUs), got.Findings, got.Problems)
	if want := "215555 3 8 [{gpu-throttled qwen-1}] []"; summary != want {
		t.Errorf("got %s, want %s", summary, want)
	}
}

func inRepository(t *testing.T, path string) string {
	path, err := filepath.Abs(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// The file is of format version 1, and the figures are those that its client counted.
func TestTheExampleRecordingOpensWhole(t *testing.T) {
	t.Parallel()
	type totals struct {
		Requests, Restarts float64
		In                 float64 `json:"input_tokens"`
		Out                float64 `json:"output_tokens"`
	}
	p := run(t, 0, "report", "--json", inRepository(t, exampleRecording))
	got := decode[struct {
		Fleet    totals
		Problems []string
	}](p, p.stdout.lines()[0])
	if want := (totals{98, 1, 15168, 12215}); got.Fleet != want || len(got.Problems) > 0 {
		t.Errorf("got %v, want %v", got, want)
	}
}
