package sim

import (
	"math"
	"strconv"
)

// The families of vLLM's page that describe its API server and not an engine.

func (p vllmPage) addPython() {
	// Each generation is collected a tenth as often as the one before it.
	perGeneration := func(name, help string, perRequest float64) {
		p.family(name, "counter", help)
		for generation := range 3 {
			share := perRequest / math.Pow10(generation)
			p.sample(name, label("generation", strconv.Itoa(generation)),
				func(v *vllmServer) float64 { return math.Floor(share * v.responses) })
		}
	}
	perGeneration("python_gc_objects_collected_total", "Objects that Python's garbage collector has freed.", 3)
	perGeneration("python_gc_objects_uncollectable_total", "Objects that Python's garbage collector could not free.", 0)
	perGeneration("python_gc_collections_total", "Runs of Python's garbage collector.", 0.2)

	p.family("python_info", "gauge", "The Python that runs the API process, given as labels.")
	p.constant("python_info", label("implementation", "CPython").with("version", "3.12.3"), 1)
}

func (p vllmPage) addProcess() {
	const (
		idleBytes, bytesPerRequest = 1.6e9, 400e3
		idleFiles                  = 40
	)
	p.gauge("process_virtual_memory_bytes", "Bytes of address space that the API process has mapped.", nil,
		func(*vllmServer) float64 { return 9.8e9 })
	p.gauge("process_resident_memory_bytes", "Bytes of the API process that are in RAM.", nil,
		func(v *vllmServer) float64 { return idleBytes + bytesPerRequest*float64(v.inFlight()) })
	p.gauge("process_start_time_seconds", "Unix time at which the API process began.", nil, (*vllmServer).startedUnix)
	p.counter("process_cpu_seconds_total", "Seconds of CPU that the API process has used.", nil, (*vllmServer).cpuSeconds)
	p.gauge("process_open_fds", "Files and sockets that the API process has open.", nil,
		func(v *vllmServer) float64 { return float64(idleFiles + v.inFlight()) })
	p.gauge("process_max_fds", "The most files and sockets that the API process may open.", nil,
		func(*vllmServer) float64 { return 65535 })
}

func (p vllmPage) addHTTP() {
	handler := label("handler", "/v1/chat/completions")
	route := handler.with("method", "POST")

	const requestsHelp = "HTTP requests that were answered, by route, method and class of status."
	p.counter("http_requests_total", requestsHelp, route.with("status", "2xx"),
		func(v *vllmServer) float64 { return v.responses - v.failures })
	p.lateSample("http_requests_total", route.with("status", "5xx"),
		func(v *vllmServer) float64 { return v.failures })
	p.created("http_requests", requestsHelp, route.with("status", "2xx"))

	p.sizeSummary("http_request_size_bytes", "Bytes in the bodies of HTTP requests, by route.", handler,
		func(v *vllmServer) float64 { return v.requestBytes })
	p.sizeSummary("http_response_size_bytes", "Bytes in the bodies of HTTP responses, by route.", handler,
		func(v *vllmServer) float64 { return v.answerBytes })

	const fineHelp = "Seconds to the end of each HTTP response, in many buckets, for all routes together."
	p.histogram("http_request_duration_highr_seconds", fineHelp, nil, vllmFineHTTPBounds,
		func(v *vllmServer) *histogram { return &v.httpTimeFine })
	p.created("http_request_duration_highr_seconds", fineHelp, nil)

	const coarseHelp = "Seconds to the end of each HTTP response, in a few buckets, by route and method."
	p.histogram("http_request_duration_seconds", coarseHelp, route, vllmHTTPBounds,
		func(v *vllmServer) *histogram { return &v.httpTime })
	p.created("http_request_duration_seconds", coarseHelp, route)
}

func (p vllmPage) sizeSummary(name, help string, ls labels, sum func(*vllmServer) float64) {
	p.family(name, "summary", help)
	p.sample(name+"_count", ls, func(v *vllmServer) float64 { return v.responses })
	p.sample(name+"_sum", ls, sum)
	p.created(name, help, ls)
}
