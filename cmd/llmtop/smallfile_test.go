package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestSettingsThatWouldFillMemoryAreRefused(t *testing.T) {
	t.Parallel()
	url := serve(t, vllm(1, 0))
	huge := writeFile(t, "weights", "")
	must(t, os.Truncate(huge, 17<<20))
	for _, flag := range []string{"--config", "--token-file", "--tls-ca"} {
		wantWords(t, run(t, 2, "--no-local", "--once", flag, huge, url).stderr.String(), "16 MiB")
	}
	aliases := "targets: &all [" + strings.Repeat("a,", 20_000) + "]\nfleets:\n"
	for i := range 100 {
		aliases += fmt.Sprintf("  f%d: *all\n", i)
	}
	wantWords(t, run(t, 2, "--no-local", "--once", "--config", writeFile(t, "config.yaml", aliases), url).stderr.String(), "200,000")
}
