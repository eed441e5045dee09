//go:build linux

package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// fetch is a bare client: it gets each page of a list once a second, and discards it.
func fetch() {
	list := rig.Must(os.ReadFile(os.Args[1]))
	agent := os.Args[2]
	targets := strings.Fields(string(list))
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	for i, target := range targets {
		_, url, _ := strings.Cut(target, "=")
		offset := time.Second * time.Duration(i) / time.Duration(len(targets))
		if agent == groupedAgent {
			offset = offset.Truncate(50 * time.Millisecond)
		}
		request := rig.Must(http.NewRequest(http.MethodGet, url, nil))
		request.Header.Set("User-Agent", agent)
		go func() {
			time.Sleep(offset)
			for range time.Tick(time.Second) {
				response := rig.Must(client.Do(request))
				rig.Must(io.Copy(io.Discard, response.Body))
				rig.Check(response.Body.Close())
			}
		}()
	}
	select {}
}
