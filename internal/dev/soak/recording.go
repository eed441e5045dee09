//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// recordingIsWhole looks for damage, and for each sample that a live frame showed.
func recordingIsWhole(path string, live *frames) verdict {
	source, err := record.Open(path, rig.Must(model.NewCatalog()))
	if err != nil {
		return judge(false, "recording: %v", err)
	}
	missing, count := maps.Clone(live.shown), 0
	from, to := source.Span()
	for s := range source.Samples(from.Add(-time.Second), to, false) {
		delete(missing, sample{s.Target.ID, s.End.UnixMilli()})
		count++
	}
	problems := source.Problems()
	return judge(len(missing) == 0 && len(problems) == 0, "recording: %d samples in %.1f MB; it lacks %d of the %d shown live; problems: %q",
		count, float64(rig.Must(os.Stat(path)).Size())/1e6, len(missing), len(live.shown), problems)
}

func replayAgrees(w *rig.Workshop, path string, live *frames) verdict {
	var complaints strings.Builder
	replayed := newFrames()
	cmd := w.Llmtop("replay", path, "--json")
	cmd.Stdout, cmd.Stderr = replayed, &complaints
	if err := rig.Start(cmd).Wait(); err != nil || complaints.Len() > 0 {
		return judge(false, "replay: %v: %s", err, &complaints)
	}
	return replayed.agreeWith(live)
}

// agreeWith compares the samples that both showed. Their frames fall at other moments, so each passes over a few.
func (f *frames) agreeWith(live *frames) verdict {
	const leastShare = 0.9
	both, differ, example := 0, 0, ""
	for s, was := range live.shown {
		now, replayed := f.shown[s]
		if !replayed {
			continue
		}
		if both++; now != was {
			differ, example = differ+1, fmt.Sprintf(", such as %s at %s: %+v live, %+v replayed", s.target, time.UnixMilli(s.end).Format(time.TimeOnly), was, now)
		}
	}
	return judge(differ == 0 && both > 0 && float64(both) >= leastShare*float64(len(live.shown)) && f.noneNegative().ok && f.noSpikes().ok,
		"replay: %d frames with %d of the %d samples shown live; %d differ%s; %s; %s", f.count, both, len(live.shown), differ, example, f.noneNegative().evidence, f.noSpikes().evidence)
}
