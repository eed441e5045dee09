//go:build linux

package main

import (
	"bytes"
	"io"
)

// lines is a writer that hands on each whole line.
type lines struct {
	each    func(line []byte)
	partial []byte
}

var _ io.Writer = (*lines)(nil)

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			l.each(l.partial)
			l.partial = l.partial[:0]
		}
	}
	return len(p), nil
}
