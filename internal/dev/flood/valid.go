//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
)

const noRoom = "all large pages"

// Each of these pages is valid, and within the limits of one page.
var pastTheLimitOfAllPages = []flood{
	{name: "sum-62MB", cause: noRoom, servers: 16, server: written(longLabels(199_000, ofServer))},
	{name: "sum-62MB-alike", cause: noRoom, servers: 16, server: written(longLabels(199_000, ofNothing))},
	{name: "sum-62MB-churn", cause: noRoom, servers: 16, server: written(longLabels(199_000, ofScrape))},
	{name: "sum-6MB", cause: noRoom, server: written(longLabels(20_000, ofServer))},
	{name: "sum-6MB-churn", cause: noRoom, server: written(longLabels(20_000, ofScrape))},
	{name: "sum-600KB", cause: noRoom, servers: 2000, server: written(longLabels(2000, ofServer))},
	{name: "sum-labels", cause: noRoom, server: written(manyLabels)},
	{name: "sum-gpus", cause: noRoom, servers: 16, server: written(gpus(4096, ofServer, ofNothing))},
	{name: "sum-gpus-churn", cause: noRoom, servers: 16, server: written(gpus(4096, ofServer, ofScrape))},
}

// Each of these pages has other labels at every scrape.
var churning = []flood{
	churn("churn-model", models(1)),
	churn("churn-models", models(256)),
	churn("churn-parts", lines(256, `vllm:num_requests_running{engine="%s"} %d`)),
	churn("churn-paths", lines(100, `http_requests_total{handler="/%s",method="GET",status="2xx"} %d`)),
	churn("churn-adapters", lines(64, `vllm:lora_requests_info{running_lora_adapters="%s",waiting_lora_adapters="w%[1]s"} %d`)),
	churn("churn-reasons", lines(64, `vllm:request_success_total{finished_reason="%s"} %d`)),
	churn("churn-origins", lines(256, `vllm:num_requests_running{instance="%s:8000"} %d`)),
	churn("churn-bounds", bounds),
	churn("churn-uuids", gpus(256, ofScrape, ofNothing)),
	churn("churn-pods", gpus(256, ofNothing, ofScrape)),
	churn("churn-unknown", lines(100, `unknown{id="%s"} %d`)),
	{name: "churn-large", servers: 1, churnCap: 350, server: written(longLabels(10_000, ofScrape))},
}

func churn(name string, page func(io.Writer, visit)) flood {
	return flood{name: name, servers: 1, churnCap: 150, server: written(page)}
}

// visit is one request for a page.
type visit struct {
	server int
	scrape int // counted over all the servers
}

// A source gives the number that a label has at a visit.
type source func(visit) int

func ofNothing(visit) int  { return 0 }
func ofServer(v visit) int { return v.server }
func ofScrape(v visit) int { return v.scrape }

// written is a server that writes its page anew for each request.
func written(page func(io.Writer, visit)) func() http.Handler {
	return func() http.Handler {
		var scrapes atomic.Int64
		mux := http.NewServeMux()
		mux.HandleFunc("/{server}/metrics", func(w http.ResponseWriter, r *http.Request) {
			server, _ := strconv.Atoi(r.PathValue("server")) // the targets are numbered
			out := bufio.NewWriterSize(w, 64<<10)
			page(out, visit{server: server, scrape: int(scrapes.Add(1))})
			_ = out.Flush() // fails only when the client has left
		})
		return mux
	}
}

// line reports whether the client is still there.
func line(w io.Writer, format string, values ...any) bool {
	_, err := fmt.Fprintf(w, format+"\n", values...)
	return err == nil
}

const running = `vllm:num_requests_running{model_name="m"} 1`

// longLabels has so many series of about 310 bytes.
func longLabels(count int, id source) func(io.Writer, visit) {
	padding := strings.Repeat("a", 280)
	return func(w io.Writer, v visit) {
		listens := line(w, running)
		for i := 0; i < count && listens; i++ {
			listens = line(w, `unknown{id="%d-%d-%s"} 1`, id(v), i, padding)
		}
	}
}

// manyLabels has 5,000 series with 200 short labels each, which take several times the page's size in memory.
func manyLabels(w io.Writer, v visit) {
	labels := numbered(200, `a%d="",`)()
	listens := line(w, running)
	for i := 0; i < 5000 && listens; i++ {
		listens = line(w, `unknown{%sid="%d-%d"} 1`, labels, v.server, i)
	}
}

// lines repeats a format with a new name and a rising value.
func lines(count int, format string) func(io.Writer, visit) {
	return func(w io.Writer, v visit) {
		line(w, running)
		for i := range count {
			line(w, format, fmt.Sprintf("%d-%d", v.scrape, i), v.scrape)
		}
	}
}

// models has so many new models, on a page of about 300 KB.
func models(count int) func(io.Writer, visit) {
	comments := strings.Repeat("# HELP unknown A series of no use.\n", 8000)
	return func(w io.Writer, v visit) {
		line(w, "%s", comments)
		for i := range count {
			line(w, `vllm:num_requests_running{model_name="%d-%d"} 1`, v.scrape, i)
		}
	}
}

func bounds(w io.Writer, v visit) {
	const count = 2000
	line(w, running)
	line(w, "vllm:time_to_first_token_seconds_count %d", v.scrape*count)
	for i := range count {
		line(w, `vllm:time_to_first_token_seconds_bucket{le="%d"} %d`, v.scrape*count+i, v.scrape*i)
	}
}

func gpus(count int, uuid, pod source) func(io.Writer, visit) {
	return func(w io.Writer, v visit) {
		for i := range count {
			line(w, `DCGM_FI_DEV_GPU_UTIL{gpu="%d",UUID="GPU-%d-%[1]d",pod="p%[3]d"} 1`, i, uuid(v), pod(v))
		}
	}
}
