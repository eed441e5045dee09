//go:build !unix

package remote

import "os/exec"

// detach is never reached here, since Targets refuses.
func detach(*exec.Cmd) {}
