//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// ignoreTerminalStops is for a recorder in the background of a terminal with `stty tostop`.
func ignoreTerminalStops() { signal.Ignore(syscall.SIGTTOU) }
