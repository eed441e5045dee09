//go:build unix

package remote

import (
	"slices"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

func TestTargetsAreNamedAfterTheirHost(t *testing.T) {
	var hosts Hosts
	defer hosts.Close()
	for _, c := range []struct{ text, id, url, host, gpus string }{
		{text: "ssh://gpu1/8000", id: "gpu1:8000", url: "ssh://gpu1/8000", host: "gpu1", gpus: "gpu1:nvidia-smi"},
		{text: "ssh://gpu1/8001/v1", id: "gpu1:8001", url: "ssh://gpu1/8001", host: "gpu1"},
		{text: "ssh://ada@gpu1/8002/stats?key=secret", id: "gpu1:8002/stats?key=...", url: "ssh://ada@gpu1/8002/stats?key=...", host: "gpu1"},
		{text: "ssh://gpu1:2222/8000", id: "gpu1+2222:8000", url: "ssh://gpu1:2222/8000", host: "gpu1+2222", gpus: "gpu1+2222:nvidia-smi"},
		{text: "ssh://ada@corp@gpu2:2222/8000/", id: "gpu2:8000", url: "ssh://ada@corp@gpu2:2222/8000", host: "gpu2", gpus: "gpu2:nvidia-smi"},
		{
			text: "ssh://[2001:db8::1]/8000",
			id:   "[2001:db8::1]:8000",
			url:  "ssh://[2001:db8::1]/8000",
			host: "2001:db8::1",
			gpus: "2001:db8::1:nvidia-smi",
		},
	} {
		targets, err := hosts.Targets(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := targets[0].About(); got.ID != c.id || got.URL != c.url || got.Host != c.host || got.Local {
			t.Errorf("%s gives %+v", c.text, got)
		}
		var gpus model.Target
		if len(targets) > 1 {
			gpus = targets[1].About()
		}
		isTheHosts := gpus.Host == c.host && !gpus.Local && gpus.DevicesOnly
		if gpus.ID != c.gpus || (c.gpus != "" && !isTheHosts) {
			t.Errorf("%s gives the GPU source %+v", c.text, gpus)
		}
	}
}

func TestBadTargetsAreRefused(t *testing.T) {
	for cause, texts := range map[string][]string{
		"lacks the server's port": {"ssh://", "ssh://gpu1", "ssh://gpu1:8000", "ssh://gpu1/"},
		"names no host": {
			"ssh:///8000", "ssh://-V/8000", "ssh://-oProxyCommand=true/8000", "ssh://ada@-V/8000", "ssh://a b/8000", "ssh://a;b/8000",
			"ssh://$(true)/8000", "ssh://`true`/8000", "ssh://a\nb/8000", "ssh://%h/8000", "ssh://[-V]/8000", "ssh://[fe80::1%$x]/8000",
		},
		"not a plain name": {"ssh://-V@gpu1/8000", "ssh://a'b@gpu1/8000", "ssh://$USER@gpu1/8000", "ssh://a b@gpu1/8000"},
		"no password":      {"ssh://ada:secret@gpu1/8000"},
		"from 1 to 65535": {
			"ssh://gpu1/0", "ssh://gpu1/65536", "ssh://gpu1/metrics?secret", "ssh://gpu1:-V/8000", "ssh://gpu1/+80", "ssh://gpu1/80:other:80",
		},
		"its path": {"ssh://gpu1/8000/%zz"},
	} {
		for _, text := range texts {
			_, err := new(Hosts).Targets(text)
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%q gives %v, want %q", text, err, cause)
			}
		}
	}
}

func TestHostFollowsTheEndOfOptions(t *testing.T) {
	got := login{user: "ada", host: "gpu1", port: "2222"}.arguments()
	if !slices.Equal(got, []string{"-l", "ada", "-p", "2222", "--", "gpu1"}) {
		t.Errorf("got %q", got)
	}
}
