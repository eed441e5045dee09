package remote

import (
	"strings"
	"sync"

	"github.com/llmtop/llmtop/model"
)

const mostLogBytes = 8 << 10

// log keeps the end of what ssh has written to its standard error.
type log struct {
	mu      sync.Mutex
	tail    []byte
	written int
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written += len(p)
	l.tail = append(l.tail, p...)
	l.tail = l.tail[max(len(l.tail)-mostLogBytes, 0):]
	return len(p), nil
}

// mark returns the present position, for since.
func (l *log) mark() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written
}

func (l *log) since(mark int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := min(l.written-mark, len(l.tail))
	return string(l.tail[len(l.tail)-kept:])
}

// lastLine is made safe to show, since the host chooses some of what ssh prints.
func lastLine(text string) string {
	const longest = 200
	text = strings.TrimSpace(text)
	line := text[strings.LastIndex(text, "\n")+1:]
	line = line[:min(len(line), longest)]
	line = strings.TrimPrefix(line, "ssh: ")
	return model.Printable(strings.TrimSuffix(line, "."))
}
