//go:build unix && !linux

package alert

import "syscall"

// dieWithParent does nothing here: only Linux offers it.
func dieWithParent(*syscall.SysProcAttr) {}
