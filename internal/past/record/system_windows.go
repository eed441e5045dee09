package record

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lock holds a file until it is closed or the process ends.
func lock(file *os.File) error { return lockFarByte(file, windows.LOCKFILE_EXCLUSIVE_LOCK) }

// isLocked may itself hold a shared lock until the file is closed.
func isLocked(file *os.File) bool { return errors.Is(lockFarByte(file, 0), errLocked) }

// lockFarByte locks a byte that no file reaches, since Windows lets nobody else read a locked one.
func lockFarByte(file *os.File, flags uint32) error {
	at := windows.Overlapped{OffsetHigh: math.MaxInt32}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &at)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errLocked
	}
	return err
}

func isDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
