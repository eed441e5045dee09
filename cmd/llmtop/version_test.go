package main

import (
	"runtime/debug"
	"testing"
)

func TestVersionOfEachKindOfBuild(t *testing.T) {
	module := func(version string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: version}} }
	const commit = "v1.2.4-0.20261225031407-2fa1fcb01234+dirty"
	for _, c := range []struct {
		build, release string
		info           *debug.BuildInfo
		want           string
	}{
		{"goreleaser", "v1.2.3", module(commit), "v1.2.3"},
		{"go install of a tag", "", module("v1.2.3"), "v1.2.3"},
		{"go build in a checkout", "", module(commit), commit},
		{"go build of a source archive", "", module("(devel)"), "(devel)"},
		{"go build of files", "", module(""), "(devel)"},
		{"no modules", "", nil, "(devel)"},
	} {
		if got := versionOf(c.release, c.info); got != c.want {
			t.Errorf("%s: got %q, want %q", c.build, got, c.want)
		}
	}
}
