package local

import (
	"context"
	"os"
	"sync"
	"time"
)

// OpenRemote reads the NVIDIA cards of another machine, without its kernel log and processes.
// relay gives the command line that runs nvidia-smi there, and that ends it once its own input ends.
func OpenRemote(interval time.Duration, relay func(args []string) []string) (read func(context.Context) ([]byte, error), stop func()) {
	const nowhere = tree(os.DevNull) // this machine's files say nothing of that one
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	n := newNvidia(nowhere, newServers(nowhere, nil, interval), &kernelLog{})
	newPoller(remoteSMI(relay), interval, n).start(ctx, &running)
	return n.read, func() {
		cancel()
		running.Wait()
	}
}
