//go:build linux

package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

const longestTrouble = 25 * time.Second

var troubles = []func(*server){restart, hang, flap, sendGarbage, relabel, swapModel, churnLabels}

func restart(s *server) {
	s.refuse(s.between(0.1, 15))
	s.boot()
}

// hang stops before the header, or in the middle of the body, often past llmtop's timeout.
func hang(s *server) {
	over := make(chan struct{})
	inBody := s.random.IntN(2) == 0
	process := s.process
	s.answer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if inBody {
			sendHalf(w, pageOf(process, r))
		}
		select {
		case <-over:
		case <-r.Context().Done():
		}
		panic(http.ErrAbortHandler)
	}))
	time.Sleep(s.between(2, 24))
	close(over)
}

func flap(s *server) {
	for range 6 {
		s.refuse(s.between(0.2, 2))
		s.listen()
		time.Sleep(s.between(0.2, 2))
	}
}

func sendGarbage(s *server) {
	for range 8 {
		kind := garbage[s.random.IntN(len(garbage))]
		process := s.process
		s.answer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { kind(w, pageOf(process, r)) }))
		time.Sleep(s.between(0.5, 3))
	}
}

// garbage is what can come in place of a page.
var garbage = []func(w http.ResponseWriter, page []byte){
	func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusOK) },
	func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusBadGateway) },
	func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusUnauthorized) },
	func(w http.ResponseWriter, _ []byte) { send(w, []byte("<html><body>Please log in</body></html>")) },
	func(w http.ResponseWriter, _ []byte) { send(w, []byte(strings.Repeat(`{"a":[`, 100))) },
	func(w http.ResponseWriter, page []byte) {
		_, _ = rand.Read(page) // it never fails
		send(w, page)
	},
	func(w http.ResponseWriter, page []byte) {
		w.Header().Set("Content-Encoding", "gzip")
		send(w, page)
	},
	func(w http.ResponseWriter, page []byte) {
		sendHalf(w, page)
		panic(http.ErrAbortHandler)
	},
	func(w http.ResponseWriter, page []byte) { send(w, withValues(page, "NaN")) },
	func(w http.ResponseWriter, page []byte) { send(w, withValues(page, "+Inf")) },
	func(w http.ResponseWriter, page []byte) { send(w, withValues(page, "-1")) },
	func(w http.ResponseWriter, page []byte) { send(w, withValues(page, "many")) },
}

func withValues(page []byte, value string) (changed []byte) {
	for line := range bytes.Lines(page) {
		if line[0] == '#' {
			changed = append(changed, line...)
		} else {
			changed = append(append(changed, line[:bytes.LastIndexByte(line, ' ')+1]...), value+"\n"...)
		}
	}
	return changed
}

// relabel gives the series one more label, as a proxy might, while the counters run on.
func relabel(s *server) {
	label := fmt.Sprintf(`{build="%d",`, s.random.Uint32())
	s.answer(edited(s.process, func(page []byte) []byte { return bytes.ReplaceAll(page, []byte("{"), []byte(label)) }))
	time.Sleep(s.between(2, 24))
}

// swapModel brings the server back with another model, until its next restart.
func swapModel(s *server) {
	restart(s)
	s.process = edited(s.process, func(page []byte) []byte {
		return bytes.ReplaceAll(page, []byte(`model_name="`), []byte(`model_name="other-`))
	})
}

// churnLabels adds a series whose label has a new value on every page.
func churnLabels(s *server) {
	s.answer(edited(s.process, func(page []byte) []byte { return fmt.Appendf(page, "last_request{id=%q} 1\n", rand.Text()) }))
	time.Sleep(s.between(2, 24))
}

// edited changes a server's metrics page, and leaves its other paths alone.
func edited(process http.Handler, edit func(page []byte) []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			process.ServeHTTP(w, r)
			return
		}
		send(w, edit(pageOf(process, r)))
	})
}

func pageOf(process http.Handler, r *http.Request) []byte {
	answer := httptest.NewRecorder()
	process.ServeHTTP(answer, r)
	return answer.Body.Bytes()
}

func send(w http.ResponseWriter, page []byte) {
	_, _ = w.Write(page) // fails only when the client has left
}

func sendHalf(w http.ResponseWriter, page []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	send(w, page[:len(page)/2])
	_ = http.NewResponseController(w).Flush() // likewise
}
