package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// fullPipe returns a pipe on which the next write blocks.
func fullPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	if err := writer.SetWriteDeadline(time.Now().Add(200 * time.Millisecond)); err != nil {
		t.Skip(err)
	}
	for err == nil {
		_, err = writer.Write([]byte{0})
	}
	return reader, writer
}

func TestNoLogHoldsUpOrEndsARecorder(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"record -o", "--json --record"} {
		for _, log := range []string{"full", "closed"} {
			t.Run(mode+" "+log, func(t *testing.T) {
				t.Parallel()
				target, relieve := queueing(t)
				url, got := webhook(t)
				path, refusing := filepath.Join(t.TempDir(), "r.llmtop"), serve(t, answer(http.StatusBadGateway, ""))
				flags := []string{path, "--no-local", "-d", "100ms", "--alert", queueRule, "--webhook", url, target, refusing}
				cmd := llmtop(t, append(strings.Fields(mode), flags...)...)
				reader, writer := fullPipe(t)
				cmd.Stderr = writer
				if log == "closed" {
					must(t, reader.Close())
				} else {
					cmd.Stdout = writer
				}
				p := start(t, cmd)
				p.awaitAlert(got, "firing")
				relieve()
				p.awaitAlert(got, "cleared")
				p.signal(syscall.SIGTERM)
				p.requireExit(0)
				wantWords(t, run(t, 0, "report", "--json", path).stdout.String(), `"problems":[]`, `"id":"alert:`+queueRule)
			})
		}
	}
}

func TestAnAlertIsClearedWhenTheLastTargetLeaves(t *testing.T) {
	t.Parallel()
	target, _ := queueing(t)
	url, got := webhook(t)
	list := writeFile(t, "targets", target+"\n")
	p := start(t, llmtop(t, "record", "--no-local", "-d", "100ms", "--alert", queueRule, "--webhook", url, "@"+list))
	p.awaitAlert(got, "firing")
	must(t, os.WriteFile(list, []byte("# none\n"), 0o600))
	p.awaitAlert(got, "cleared")
	if n := strings.Count(got.String(), `"model":"qwen"`); n != 2 {
		t.Errorf("the clearing does not name its instance as the firing did:\n%s", got)
	}
}

func TestARestartedRecorderClearsWhatTheLastOneFired(t *testing.T) {
	t.Parallel()
	var isWell atomic.Bool
	healthy := vllm(1, 0)
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !isWell.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		healthy(w, r)
	})
	url, got := webhook(t)
	folder := t.TempDir()
	args := []string{"record", "-o", folder, "--no-local", "-d", "100ms", "--webhook", url, target}
	first := start(t, llmtop(t, args...))
	first.await("the alert", func() bool { return strings.Contains(got.String(), `"status":"firing"`) })
	first.await("the list of firing alerts", func() bool {
		_, err := os.Stat(filepath.Join(folder, ".llmtop-alerts"))
		return err == nil
	})
	first.kill()
	isWell.Store(true)
	start(t, llmtop(t, args...)).await("its clearing", func() bool { return strings.Contains(got.String(), `"status":"cleared"`) })
}

// oldFolder holds one file of a real server, which the next run finds over a second old.
func oldFolder(t *testing.T, server string) (folder, file string) {
	folder = t.TempDir()
	p := start(t, llmtop(t, "--json", "--no-local", "-d", "50ms", "--record", folder, server))
	p.awaitFrame("a page", func(frame) bool { return strings.Contains(p.stdout.String(), `"state":"up"`) })
	p.signal(syscall.SIGTERM)
	p.requireExit(0)
	files, err := filepath.Glob(filepath.Join(folder, "*.llmtop"))
	must(t, err)
	return folder, files[0]
}

func TestEveryWriterObeysTheConfigsLimits(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"record -o", "--json --record"} {
		server := serve(t, vllm(1, 0))
		folder, file := oldFolder(t, server)
		must(t, os.Truncate(file, 1<<20))
		config := writeFile(t, "config.yaml", "max-size: 64KiB\nno-local: true\n")
		p := start(t, llmtop(t, append(strings.Fields(mode), folder, "--config", config, server)...))
		p.await("the log line", func() bool { return strings.Contains(p.stderr.String(), "because of --max-size 64KiB") })
		wantWords(t, p.stderr.String(), filepath.Base(file))
	}
}

func TestABareNumberOfKeepIsWarnedOf(t *testing.T) {
	t.Parallel()
	p := start(t, llmtop(t, "record", "--no-local", "--keep", "30", serve(t, vllm(1, 0))))
	p.await("the start", func() bool { return strings.Contains(p.stderr.String(), "recording to") })
	wantWords(t, p.stderr.String(), "--keep 30 has no unit", "30d")
}

func TestTheDemoIsRefusedARealFolder(t *testing.T) {
	t.Parallel()
	folder, _ := oldFolder(t, serve(t, vllm(1, 0)))
	p := run(t, 1, "demo", "--instances", "1", "--once", "--record", folder)
	wantWords(t, p.stderr.String(), "real servers", "another folder")
}
