package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// fromCause splits a state's cause into what happened and its remedy.
func fromCause(title, cause string, since time.Time) *model.Finding {
	detail, remedy, _ := strings.Cut(cause, "; ")
	return &model.Finding{Title: title, Detail: detail, Advice: sentence(cmp.Or(remedy, "see the server's log")), Since: since}
}

func down(p *patient, _ bool) *model.Finding {
	if p.State != model.Down {
		return nil
	}
	f := fromCause("Down", p.Cause, p.Since)
	add(f, "down_seconds", p.at.Sub(p.Since).Seconds(), model.Seconds)
	return f
}

var unreadableTitles = map[model.State]string{
	model.Slow: "Slow to give its metrics", model.Denied: "Refuses llmtop", model.NoMetrics: "Gives no metrics", model.Ambiguous: "Several servers behind one address",
}

func unreadable(p *patient, _ bool) *model.Finding {
	title, lasted := unreadableTitles[p.State], p.at.Sub(p.Since)
	// llama.cpp does not answer while it reads a long prompt.
	if title == "" || p.State == model.Slow && lasted < longestPrefill {
		return nil
	}
	f := fromCause(title, p.Cause, p.Since)
	add(f, "unreadable_seconds", lasted.Seconds(), model.Seconds)
	return f
}

func restarted(p *patient, _ bool) *model.Finding {
	const worthKnowing = time.Minute
	if p.at.Sub(p.restarted) > worthKnowing {
		return nil
	}
	f := &model.Finding{
		Title: "Restarted", Detail: "its counters began again", Since: p.restarted,
		Advice: "Unless that was meant, read the end of the old process's log, and look for the out-of-memory killer in the kernel's.",
	}
	add(f, "restarts", float64(p.Restarts), model.Count)
	return f
}

// Unconfirmed tells of the instances that cannot be read at the end of a check, too briefly for a finding to have fired.
func Unconfirmed(snap *model.Snapshot) (findings []model.Finding) {
	for i := range snap.Instances {
		p := &patient{Instance: &snap.Instances[i], at: snap.Time}
		for _, r := range stateRules {
			told := slices.ContainsFunc(snap.Findings, func(f model.Finding) bool { return f.ID == r.id && f.Instance == p.ID })
			if f := r.find(p, false); f != nil && !told {
				findings = append(findings, *f)
			}
		}
	}
	return findings
}

// exporterSigns tells of the targets that serve no instance and cannot be read.
func exporterSigns(snap *model.Snapshot, patients map[string]*patient) (signs []sign) {
	serves := func(id string) bool {
		for _, p := range patients {
			if p.Target.ID == id {
				return true
			}
		}
		return false
	}
	for _, t := range snap.Targets {
		if (t.State == model.Down || t.State == model.Denied) && patients[t.ID] == nil && !serves(t.ID) {
			f := fromCause("A source cannot be read", t.Cause, time.Time{})
			f.ID, f.Severity, f.Instance = "unreadable", warning, t.ID
			signs = append(signs, sign{Finding: *f, timing: timing{4 * second, 2 * second}, seen: snap.Time})
		}
	}
	return signs
}
