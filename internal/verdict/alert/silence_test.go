package alert

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestASilenceHoldsBackOnlyWhatNobodyHasHeardOf(t *testing.T) {
	// +a fires, !a gets worse and -a clears; [ and ] begin and end a silence. An earlier run left "old" firing.
	for steps, want := range map[string]string{
		"+a -a":                "+a -a",
		"[ +a -a ]":            "",
		"[ +a +b !a":           "",
		"[ +a +b ] -b -a":      "+a +b -b -a",
		"[ +a !a ]":            "!a",
		"+a [ -a":              "+a -a",
		"+a [ ]":               "+a",
		"+a [ -a +a -a ]":      "+a -a",
		"+a [ -a +a ]":         "+a -a +a",
		"+a [ !a -a ]":         "+a -a",
		"+a [ !a ]":            "+a !a",
		"[ +old -old ]":        "-old",
		"[ +a ] [ -a ] +a":     "+a -a +a",
		"[ +a -a ] [ ] +a [ ]": "+a",
	} {
		var got []string
		send := func(a Alert) {
			sign := "-"
			if a.Firing {
				sign = map[model.Severity]string{model.SeverityWarning: "+", model.SeverityCritical: "!"}[a.Severity]
			}
			got = append(got, fmt.Sprint(sign, a.Instance))
		}
		gate := NewGate(send, []Alert{{Finding: model.Finding{Instance: "old"}, Firing: true}})
		for i, step := range strings.Fields(steps) {
			a := Alert{Finding: model.Finding{Instance: step[1:], Severity: model.SeverityWarning}, At: time.Unix(int64(i), 0)}
			a.Firing = step[0] != '-'
			if step[0] == '!' {
				a.Severity = model.SeverityCritical
			}
			switch step {
			case "[":
				gate.Shut()
			case "]":
				gate.Open()
			default:
				gate.Send(a)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s sends %v, want %s", steps, got, want)
		}
	}
}
