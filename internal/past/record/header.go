package record

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	magic      = "\x89LLMTOP\n"
	version    = 1
	headerSize = 32
	extension  = ".llmtop"

	thinnedFlag   = 1
	beginsRunFlag = 2
)

var errOtherFormat = errors.New("use a newer llmtop")

// header begins a file.
type header struct {
	thinned   bool
	beginsRun bool   // in a folder, it is the first file of a run of the recorder
	folder    uint64 // the id of the folder whose recorder may thin and delete the file; 0 for none
	began     int64  // in such a folder, the time in the file's name
	damaged   bool
}

func (h header) bytes() []byte {
	flags := uint16(flagIf(h.thinned, thinnedFlag) | flagIf(h.beginsRun, beginsRunFlag))
	out := le.AppendUint16(le.AppendUint16([]byte(magic), version), flags)
	out = le.AppendUint64(le.AppendUint64(out, h.folder), uint64(h.began))
	return le.AppendUint32(out, checksum(out))
}

// readHeader takes a file without a good header for a damaged recording if it has the magic, or an intact block early on.
func readHeader(file io.ReaderAt, path string) (header, error) {
	var data [headerSize]byte
	n, err := file.ReadAt(data[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return header{}, err
	}
	hasMagic := string(data[:len(magic)]) == magic
	if hasMagic && n == headerSize && checksum(data[:28]) == le.Uint32(data[28:]) {
		if v := le.Uint16(data[8:]); v != version {
			return header{}, fmt.Errorf("%s is a recording in format %d, and this llmtop reads format %d; %w", path, v, version, errOtherFormat)
		}
		flags := le.Uint16(data[10:])
		return header{
			thinned:   flags&thinnedFlag != 0,
			beginsRun: flags&beginsRunFlag != 0,
			folder:    le.Uint64(data[12:]),
			began:     int64(le.Uint64(data[20:])),
		}, nil
	}
	if _, hasBlock := (&region{0, searchWindow}).next(file); hasMagic || hasBlock {
		return header{damaged: true}, nil
	}
	return header{}, fmt.Errorf("%s is %snot an llmtop recording; llmtop record makes one", path, otherKind(string(data[:n])))
}

// otherKind names the files that are likeliest to be mistaken for a recording.
func otherKind(start string) string {
	switch {
	case start == "":
		return "empty, so it is "
	case strings.HasPrefix(start, "\x1f\x8b"):
		return "a gzip file, "
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"):
		return "a zstd file, "
	case strings.HasPrefix(start, "PK\x03\x04"):
		return "a zip file, "
	case strings.HasPrefix(start, "# HELP"), strings.HasPrefix(start, "# TYPE"):
		return "a metrics page, "
	case start[0] == '{', start[0] == '[':
		return "JSON, "
	}
	return ""
}
