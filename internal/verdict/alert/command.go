package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	commandLimit    = 30 * time.Second
	commandAttempts = 3 // few, since one that fails may have paged somebody first
)

// commandInput is an alert with the text that a webhook would show for it.
type commandInput struct {
	Schema int    `json:"schema"`
	Text   string `json:"text"`
	document
}

// Command runs a program for each alert, with no shell. The alert reaches it only as JSON on standard input.
func Command(program string, args ...string) (Sink, error) {
	if _, err := exec.LookPath(program); err != nil {
		const remedy = "no shell reads it, so list an executable and its arguments, such as [./page.sh, --urgent]"
		return Sink{}, fmt.Errorf("cannot run %s: %w; %s", program, errors.Unwrap(err), remedy)
	}
	deliver := func(ctx context.Context, batch []Alert) error {
		input, err := json.Marshal(commandInput{Schema: 1, Text: chatText(batch, longestText), document: batch[0].document()})
		if err != nil {
			return refusal{err}
		}
		return runCommand(ctx, program, args, append(input, '\n'))
	}
	return Sink{name: "the command " + filepath.Base(program), deliver: deliver, batch: 1, attempts: commandAttempts}, nil
}

func runCommand(ctx context.Context, program string, args []string, input []byte) error {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = bytes.NewReader(input)
	cmd.WaitDelay = abortLimit / 2
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "LLMTOP_TOKEN=") })
	isolate(cmd)
	// Linux ties a child to the thread that started it, so that thread must last as long as the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	killGroup(cmd.Process)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("it was killed after %s", commandLimit)
	}
	return err
}
