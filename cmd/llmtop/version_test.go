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
		{build: "goreleaser", release: "v1.2.3", info: module(commit), want: "v1.2.3"},
		{build: "go install of a tag", release: "", info: module("v1.2.3"), want: "v1.2.3"},
		{build: "go build in a checkout", release: "", info: module(commit), want: commit},
		{build: "go build of a source archive", release: "", info: module("(devel)"), want: "(devel)"},
		{build: "go build of files", release: "", info: module(""), want: "(devel)"},
		{build: "no modules", release: "", info: nil, want: "(devel)"},
	} {
		if got := versionOf(c.release, c.info); got != c.want {
			t.Errorf("%s: got %q, want %q", c.build, got, c.want)
		}
	}
}
