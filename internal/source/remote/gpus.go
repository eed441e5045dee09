package remote

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/source/local"
)

// smiScript runs nvidia-smi until its input ends: without a terminal, sshd signals nothing when a client goes.
// Exit code 12 is nvidia-smi's own for a host without the driver. The text passes unchanged through
// the quoting of csh and fish too, as it has no quote, backslash or newline, and a space after each !.
const smiScript = `program=$(command -v nvidia-smi) || exit 12; exec 3<&0 2>/dev/null; ` +
	`"$program" "$@" 2>&1 & smi=$! ; { read -r _ <&3; kill -9 $smi; } >/dev/null & guard=$! ; ` +
	`wait $smi; code=$?; kill $guard; wait; exit $code`

func watchGPUs(m *master, interval time.Duration) (read func(context.Context) ([]byte, error), stop func()) {
	return local.OpenRemote(interval, func(args []string) []string {
		command := "exec sh -c " + quote(smiScript) + " sh"
		for _, arg := range args {
			command += " " + quote(arg)
		}
		return slices.Concat([]string{"ssh"}, m.sharing("-T"), []string{command})
	})
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// gpuSource reads a host's GPUs over whichever connection is current.
type gpuSource struct {
	link    *link
	hadGPUs bool
}

func (s *gpuSource) read(ctx context.Context) ([]byte, error) {
	m, err := s.link.master(ctx)
	switch {
	case m != nil:
		page, err := m.readGPUs(ctx)
		s.hadGPUs = s.hadGPUs || len(page) > 0
		return page, err
	case s.hadGPUs:
		return nil, err
	}
	return nil, nil // the host's servers already tell why it is out of reach
}
