package neterr

import "golang.org/x/sys/windows"

// Windows sockets have error numbers of their own.
const (
	errRefused = windows.WSAECONNREFUSED
	errReset   = windows.WSAECONNRESET
)
