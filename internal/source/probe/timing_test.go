package probe

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

// script is a stream whose pieces arrive at set times.
type script struct {
	pieces []piece
	now    time.Duration
}

type piece struct {
	at   time.Duration
	text string
}

func after(milliseconds time.Duration, text string) piece {
	return piece{at: milliseconds * ms, text: text}
}

func (s *script) Read(into []byte) (int, error) {
	if len(s.pieces) == 0 {
		return 0, io.EOF
	}
	next := &s.pieces[0]
	n := copy(into, next.text)
	s.now = next.at
	next.text = next.text[n:]
	if next.text == "" {
		s.pieces = s.pieces[1:]
	}
	return n, nil
}

func play(pieces ...piece) (Timing, error) {
	s := &script{pieces: pieces}
	return timeAnswer(s, func() time.Duration { return s.now })
}

func delta(members string) string { return `data: {"choices":[{"delta":{` + members + "}}]}\n\n" }

const (
	role  = `data: {"choices":[{"delta":{"role":"assistant","content":"","tool_calls":[ ]}}],"usage":null,"error":null}` + "\n\n"
	word  = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	stop  = `data: {"choices":[{"delta":{},"finish_reason":"length"}]}` + "\n\n"
	usage = `data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":20}}` + "\n\n"
	done  = "data: [DONE]\n\n"
)

func TestMeanITLIsOverTheTokensThatUsageCounts(t *testing.T) {
	got, err := play(after(10, role), after(450, word), after(1400, word), after(1500, stop+usage), after(1600, done))
	if want := (Timing{TTFT: 450 * ms, E2E: 1400 * ms, InputTokens: 7, OutputTokens: 20}); err != nil || got != want {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
	if itl, defined := got.ITL(); !defined || itl != 50*ms {
		t.Errorf("ITL is %v, want 50ms", itl)
	}
}

func TestOneTokenHasNoITL(t *testing.T) {
	got, err := play(after(1, role+word+stop+done))
	if _, defined := got.ITL(); err != nil || defined || got.OutputTokens != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryFormOfOutputEndsTTFT(t *testing.T) {
	for name, first := range map[string]string{
		"a space":           delta(`"content":" "`),
		"reasoning_content": delta(`"content":null,"reasoning_content":"hm"`),
		"reasoning":         delta(`"reasoning":"hm"`),
		"tool call":         delta(`"tool_calls":[{"index":0,"function":{"name":"f","arguments":""}}]`),
		"completion":        `data: {"choices":[{"text":"a"}]}` + "\n\n",
		"CRLF and comments": ": ping\r\n\r\nid: 1\r\nevent: message\r\n" + strings.ReplaceAll(word, "\n", "\r\n"),
		"several lines":     "data:{\"choices\":\ndata: [{\"text\":\"a\"}]}\n\n",
		"no blank line":     strings.TrimSuffix(word, "\n"),
		"a long line":       delta(`"content":"` + strings.Repeat("a", 500<<10) + `"`),
	} {
		got, err := play(after(1, role), after(5, first), after(9, word), after(20, stop))
		if want := (Timing{TTFT: 5 * ms, E2E: 9 * ms, OutputTokens: 2, FromChunks: true}); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestABrokenStreamGivesNoTiming(t *testing.T) {
	for name, c := range map[string]struct {
		stream string
		want   error
	}{
		"error object":   {stream: word + `data: {"error":{"message":"x"}}` + "\n\n" + done, want: errInStream},
		"bare error":     {stream: word + `data: {"object":"error"}` + "\n\n" + done, want: errInStream},
		"error field":    {stream: word + "error: {}\n\n" + done, want: errInStream},
		"error event":    {stream: word + "event: error\ndata: {}\n\n" + done, want: errInStream},
		"aborted":        {stream: word + strings.Replace(stop, "length", "abort", 1) + done, want: errInStream},
		"cut short":      {stream: word + word[:20], want: errCutShort},
		"no output":      {stream: role + stop + usage + done, want: errNoOutput},
		"whole document": {stream: `{"choices":[{"text":"a"}]}`, want: errNotAStream},
		"not JSON":       {stream: "data: hello\n\n", want: errNotAChunk},
		"huge line":      {stream: "data: " + strings.Repeat("a", 2<<20), want: errHugeEvent},
		"huge event":     {stream: strings.Repeat("data: "+strings.Repeat("a", 1<<10)+"\n", 2<<10), want: errHugeEvent},
		"endless":        {stream: strings.Repeat(":"+strings.Repeat(" ", 1<<10)+"\n", 65<<10), want: errHugeStream},
	} {
		if _, err := play(after(1, c.stream)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestPercentilesLieBetweenObservations(t *testing.T) {
	got, err := distributionOf([]float64{30, 10, 20}).MarshalJSON()
	want := `{"count":3,"mean":20,"p50":20,"p90":28,"p95":29,"p99":29.8,"ranges":{"p50":[20,20],"p90":[20,30],"p95":[20,30],"p99":[20,30]}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzTimeAnswer(f *testing.F) {
	for _, seed := range []string{role + word + stop + usage + done, ": a\r\ndata: {\r\ndata: }\r\n\r\n", "error: x\n", word[:9]} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		var now time.Duration
		got, err := timeAnswer(strings.NewReader(stream), func() time.Duration { now += ms; return now })
		if _, worded := errors.AsType[*failure](err); err != nil && !worded {
			t.Fatalf("an error not in llmtop's own words: %v", err)
		}
		if err == nil && (got.TTFT <= 0 || got.E2E < got.TTFT || got.OutputTokens < 1 || got.InputTokens < 0) {
			t.Fatalf("an impossible timing: %+v", got)
		}
	})
}
