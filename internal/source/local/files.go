package local

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// tree is a folder of kernel files. They come and go and may be forbidden, so one that cannot be read is empty.
type tree string

func (t tree) path(name string) string { return filepath.Join(string(t), name) }

func (t tree) sub(name string) tree { return tree(t.path(name)) }

func (t tree) process(pid int) tree { return t.sub("proc/" + strconv.Itoa(pid)) }

func (t tree) has(name string) bool {
	_, err := os.Stat(t.path(name))
	return err == nil
}

func (t tree) isNull(name string) bool {
	file, err := os.Stat(t.path(name))
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(file, null)
}

func (t tree) text(name string) string {
	content, _ := os.ReadFile(t.path(name))
	return strings.TrimSpace(string(content))
}

func (t tree) number(name string) float64 { return number(t.text(name)) }

func (t tree) link(name string) string {
	target, _ := os.Readlink(t.path(name))
	return target
}

func (t tree) list(name string) []string {
	entries, _ := os.ReadDir(t.path(name))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// listSome returns a folder's first names, in the kernel's order.
func (t tree) listSome(name string, most int) []string {
	folder, err := os.Open(t.path(name))
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(most)
	return names
}

// after returns the rest of the first line that starts with a key.
func after(text, key string) string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, key); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// kibibytes reads a line such as "MemTotal: 16 kB", in bytes.
func kibibytes(text, key string) float64 { return number(after(text, key+":")) * 1024 }

func (t tree) memoryTotal() float64 { return kibibytes(t.text("proc/meminfo"), "MemTotal") }
