//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/sim"
)

// The servers and the bare client are this program again, in processes of their own.
const roleVariable = "LLMTOP_COST_ROLE"

// clients are those whose pages are counted, by user agent. Of the bare ones, the first spreads its requests evenly
// over the second, and the other sends them in groups as llmtop does.
var clients = [...]string{"llmtop", "even", "grouped"}

var roles = map[string]func(){"serve": serve, "fetch": fetch}

func inRole(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(rig.Must(os.Executable()), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	return cmd
}

// servers are busy simulated vLLMs, and perhaps their machines' exporters.
type servers struct {
	rig.Process
	list     string // a file of their URLs
	urls     []string
	ask      io.Writer
	answered *bufio.Reader
}

func startServers(w *rig.Workshop, count int, exporters bool) *servers {
	cmd := inRole("serve", strconv.Itoa(count), strconv.FormatBool(exporters))
	s := &servers{list: filepath.Join(w.Folder, "targets"), ask: rig.Must(cmd.StdinPipe()), answered: bufio.NewReader(rig.Must(cmd.StdoutPipe()))}
	s.Process = rig.Start(cmd)
	s.urls = strings.Fields(rig.Must(s.answered.ReadString('\n')))
	rig.Check(os.WriteFile(s.list, []byte(strings.Join(s.urls, "\n")), 0o600))
	return s
}

// pages counts those that have been sent to each client.
func (s *servers) pages() (to [len(clients)]int) {
	rig.Must(fmt.Fprintln(s.ask))
	rig.Must(fmt.Fscanln(s.answered, &to[0], &to[1], &to[2]))
	return to
}

var sent [len(clients)]atomic.Int64

func serve() {
	fleet := sim.NewFleet(sim.Options{Instances: rig.Must(strconv.Atoi(os.Args[1])), Seed: 1, Start: time.Now(), Scenario: "healthy"})
	var endpoints []sim.Endpoint
	for _, server := range fleet {
		endpoints = append(endpoints, fullSize{server})
	}
	if os.Args[2] == "true" {
		endpoints = append(endpoints, sim.NewExporters(fleet)...)
	}
	// All share one address, so it is by their pods' names that GPUs are joined to them.
	for i, url := range rig.Must(sim.Listen(context.Background(), endpoints, time.Now)) {
		fmt.Printf("%s=%s ", endpoints[i].Name(), url)
	}
	fmt.Println()
	for asked := bufio.NewScanner(os.Stdin); asked.Scan(); {
		fmt.Println(sent[0].Load(), sent[1].Load(), sent[2].Load())
	}
}

// fullSize pads a simulated page to the 60 KB and 500 series of a real one.
type fullSize struct{ *sim.Server }

var (
	padding = func() (text []byte) {
		for i := range 80 {
			text = fmt.Appendf(text, "vllm:padding_to_the_size_of_a_real_page_seconds_bucket{engine=\"0\",le=\"%d.0\",model_name=\"Qwen/Qwen3-32B-Instruct\"} %d.0\n", i, 1000*i)
		}
		return text
	}()
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

func (f fullSize) Handler(now func() time.Time) http.Handler {
	simulated := f.Server.Handler(now)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		page.Body = buffers.Get().(*bytes.Buffer)
		defer buffers.Put(page.Body)
		page.Body.Reset()
		if simulated.ServeHTTP(page, r); page.Code != http.StatusOK {
			w.WriteHeader(page.Code)
			return
		}
		page.Body.Write(padding)
		w.Header().Set("Content-Length", strconv.Itoa(page.Body.Len()))
		_, _ = w.Write(page.Body.Bytes()) // fails only when the client has left
		sent[slices.Index(clients[:], r.UserAgent())].Add(1)
	})
}

// fetch gets each page once a second, and discards it.
func fetch() {
	urls, agent := strings.Fields(string(rig.Must(os.ReadFile(os.Args[1])))), os.Args[2]
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	for i, named := range urls {
		go func() {
			_, url, _ := strings.Cut(named, "=")
			turn := time.Second * time.Duration(i) / time.Duration(len(urls))
			if agent == "grouped" {
				turn = turn.Truncate(50 * time.Millisecond)
			}
			time.Sleep(turn)
			request := rig.Must(http.NewRequest(http.MethodGet, url, nil))
			request.Header.Set("User-Agent", agent)
			for range time.Tick(time.Second) {
				response := rig.Must(client.Do(request))
				rig.Must(io.Copy(io.Discard, response.Body))
				rig.Check(response.Body.Close())
			}
		}()
	}
	select {}
}
