package main

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker; see .goreleaser.yaml.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo()
	return versionOf(release, info)
}

// versionOf falls back on the module's version, which Go takes from `go install ...@VERSION` or from the git checkout.
func versionOf(release string, info *debug.BuildInfo) string {
	var module string
	if info != nil {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "(devel)")
}
