package local

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// A stuck driver keeps logging, and the kernel reports a blocked task every two minutes.
	// Signs that lie closer than this are one hang.
	episodeGap = 5 * time.Minute
	// traceSpan is how soon after the report of a blocked task its stack trace follows.
	traceSpan = 2 * time.Second
)

// kernelEvents is what the kernel log has said of GPUs.
type kernelEvents struct {
	readable                bool
	xids                    []xidCount
	fatalSXids, otherSXids  float64
	nvidiaErrors, amdErrors float64
	fallen                  []pciAddress // off the bus
	hangs                   []episode
	traceUntil              time.Time // while a blocked task's trace is being printed
}

type xid struct {
	address pciAddress
	code    string
	fatal   bool // by the line's own word
}

type xidCount struct {
	xid
	count float64
}

// episode is one hang, from its first sign in the log to its last.
type episode struct{ first, last time.Time }

func (e episode) near(moment time.Time) bool {
	return moment.After(e.first.Add(-episodeGap)) && moment.Before(e.last.Add(episodeGap))
}

var (
	xidLine     = regexp.MustCompile(`NVRM: Xid \(([^)]*)\): (\d{1,4})\b(.*)`)
	saysFatal   = regexp.MustCompile(`[ ,]Fatal\b`)
	sxidLine    = regexp.MustCompile(`SXid \([^)]*\): \d+, (Fatal|Non-fatal)`)
	nvidiaError = regexp.MustCompile(`RmInitAdapter failed|rm_init_adapter failed|API mismatch|Assertion failed`)
	blockedTask = regexp.MustCompile(`task (.+):\d+ blocked for more than \d+ seconds`)
	nvidiaTask  = regexp.MustCompile(`^(nvidia|nv_queue|nv_open_q|nv-hostengine|UVM )`)
	nvidiaFrame = regexp.MustCompile(`\+0x.* \[nvidia\w*[ \]]`)
	amdError    = regexp.MustCompile(`\*ERROR\*|ring \S+ timeout|page fault \(|GPU reset begin|GPU fault detected|` +
		`[Ff]atal error|[1-9]\d* (new )?uncorrectable hardware error`)
)

func (e *kernelEvents) count(text string, at time.Time) {
	switch {
	case strings.Contains(text, "SXid"):
		e.countSXid(text)
	case strings.Contains(text, "NVRM:"):
		e.countNVRM(text, at)
	case strings.Contains(text, "blocked for more than"):
		if match := blockedTask.FindStringSubmatch(text); match != nil && nvidiaTask.MatchString(match[1]) {
			e.noteHang(at)
		}
		e.traceUntil = at.Add(traceSpan)
	case at.Before(e.traceUntil) && nvidiaFrame.MatchString(text):
		e.noteHang(at)
	case strings.Contains(text, "amdgpu") && amdError.MatchString(text):
		e.amdErrors++
	}
}

func (e *kernelEvents) countSXid(text string) {
	match := sxidLine.FindStringSubmatch(text)
	if match == nil {
		return
	}
	if match[1] == "Fatal" {
		e.fatalSXids++
	} else {
		e.otherSXids++
	}
}

const (
	xidFallenOffTheBus = "79"
	xidFirmwareTimeout = "119"
)

func (e *kernelEvents) countNVRM(text string, at time.Time) {
	match := xidLine.FindStringSubmatch(text)
	if match == nil {
		if strings.Contains(text, "fallen off the bus") {
			e.noteFallen(findPCIAddress(text))
		} else if nvidiaError.MatchString(text) {
			e.nvidiaErrors++
		}
		return
	}
	x := xid{address: findPCIAddress(match[1]), code: match[2], fatal: saysFatal.MatchString(match[3])}
	if x.address == "" {
		return
	}
	i := slices.IndexFunc(e.xids, func(c xidCount) bool { return c.xid == x })
	if i < 0 {
		i = len(e.xids)
		e.xids = append(e.xids, xidCount{xid: x})
	}
	e.xids[i].count++
	switch x.code {
	case xidFallenOffTheBus:
		e.noteFallen(x.address)
	case xidFirmwareTimeout:
		e.noteHang(at)
	}
}

func (e *kernelEvents) noteFallen(address pciAddress) {
	if address != "" && !slices.Contains(e.fallen, address) {
		e.fallen = append(e.fallen, address)
	}
}

func (e *kernelEvents) noteHang(at time.Time) {
	if last := len(e.hangs) - 1; last >= 0 && e.hangs[last].near(at) {
		e.hangs[last].last = at
		return
	}
	e.hangs = append(e.hangs, episode{first: at, last: at})
}
