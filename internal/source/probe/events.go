package probe

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/llmtop/llmtop/internal/text/decode"
)

const (
	mostEventBytes  = 1 << 20
	mostStreamBytes = 64 << 20
	doneMark        = "[DONE]"
)

// events yields the data of each server-sent event, which holds until the next. An error is the last thing that it yields.
func events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		limited := &io.LimitedReader{R: body, N: mostStreamBytes}
		lines := bufio.NewScanner(limited)
		lines.Buffer(nil, mostEventBytes)
		var data []byte
		for lines.Scan() {
			line := decode.Text(lines.Bytes())
			field, value, _ := bytes.Cut(line, []byte(":"))
			value = bytes.TrimSpace(value)
			complete := len(line) == 0
			switch {
			case string(field) == "error", string(field) == "event" && string(value) == "error":
				yield(nil, errInStream)
				return
			case string(field) == "data" && len(data)+len(value) >= mostEventBytes:
				yield(nil, errHugeEvent)
				return
			case string(field) == "data" && len(value) > 0:
				// A whole document need not wait for the blank line, which some servers leave out.
				complete = len(data) == 0 && isWhole(value)
				data = append(data, value...)
				data = append(data, '\n')
			}
			if complete && len(data) > 0 {
				if !yield(bytes.TrimSpace(data), nil) {
					return
				}
				data = data[:0]
			}
		}
		err := lines.Err()
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			yield(nil, errHugeEvent)
		case err != nil:
			yield(nil, err)
		case limited.N == 0:
			yield(nil, errHugeStream)
		}
	}
}

func isWhole(data []byte) bool { return string(data) == doneMark || json.Valid(data) }
