package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestGroupsSumUpTheirInstancesByLabel(t *testing.T) {
	t.Parallel()
	servers := fleet(t)
	config := "targets:\n"
	for i, pool := range []string{"shared", "shared", "dedicated"} {
		config += fmt.Sprintf("  - {url: '%s', labels: {pool: %s}}\n", servers[i], pool)
	}
	args := []string{"--no-local", "--config", writeFile(t, "config.yaml", config)}

	type group struct {
		Key, Value                    string
		Instances, Available, Running int
	}
	p := runOnce(t, append(args, "--json", "--group-by", "pool")...)
	got := decode[struct{ Groups []group }](p, p.stdout.lines()[0]).Groups
	want := []group{
		{Key: "pool", Value: "dedicated", Instances: 1, Available: 1, Running: 2},
		{Key: "pool", Value: "shared", Instances: 2, Available: 2, Running: 37},
	}
	if !slices.Equal(got, want) {
		t.Errorf("groups are %v, want %v", got, want)
	}

	rows := runOnce(t, append(args, "--csv", "--columns", "pool,waiting", "--filter", "pool=shared waiting>0")...).stdout.lines()
	if len(rows) != 2 || !strings.HasSuffix(rows[1], ",beta,up,shared,7") {
		t.Errorf("want beta alone, got %q", rows)
	}
}

func TestAListIsFollowedAndATargetNamedTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	servers := fleet(t)
	list := writeFile(t, "targets.txt", "# the fleet\n"+servers[0]+"\n "+servers[1]+" \n")
	p := start(t, llmtop(t, "--no-local", "--json", "-d", "50ms", servers[0], "@"+list))
	p.awaitFrame("alpha and beta", func(f frame) bool { return slices.Equal(f.ids(), []string{"alpha", "beta"}) && f.Fleet.Running == 37 })
	must(t, os.WriteFile(list, []byte(servers[2]), 0o600))
	p.awaitFrame("alpha and gamma", func(f frame) bool { return slices.Equal(f.ids(), []string{"alpha", "gamma"}) && f.Fleet.Running == 7 })
}

func TestALabelThatNoInstanceHasGetsAWarning(t *testing.T) {
	t.Parallel()
	p := runOnce(t, "--no-local", "--group-by", "modl", "--filter", "nothing", fleet(t)[0])
	wantWords(t, p.stderr.String(), `no instance has the label "modl" (did you mean "model"?)`)
	wantWords(t, p.stdout.String(), "(none)", "No instance matches nothing")
}

func TestCardsAreSortedAndFilteredInATable(t *testing.T) {
	t.Parallel()
	var page string
	for i, heat := range []int{50, 60, 70} {
		page += fmt.Sprintf("DCGM_FI_DEV_GPU_TEMP{gpu=\"%d\",UUID=\"GPU-%[1]d\",Hostname=\"n1\"} %d\n", i, heat)
	}
	const field = "gpu_temperature_celsius"
	rows := run(t, 0, "--no-local", "--sort", field, "--filter", field+">55", writeFile(t, "page", page)).stdout.lines()
	if len(rows) != 4 || !strings.Contains(rows[2], "70C") || !strings.Contains(rows[3], "60C") {
		t.Errorf("got %q", rows)
	}
}

func TestAReportGroupsAndFilters(t *testing.T) {
	t.Parallel()
	type subject struct {
		ID, Key, Value      string
		Instances, Requests float64
	}
	type summary struct {
		Fleet             subject
		Groups, Instances []subject
		Findings          []struct{ Instance string }
	}
	incident := inRepository(t, "internal/verdict/diagnose/testdata/incidents/imbalance.llmtop")
	p := run(t, 0, "report", incident, "--no-local", "--json", "--group-by", "engine", "--filter", "id=r1")
	got := decode[summary](p, p.stdout.lines()[0])
	want := subject{Key: "engine", Value: "vllm", Instances: got.Fleet.Instances, Requests: got.Fleet.Requests}
	if len(got.Groups) != 1 || got.Groups[0] != want || want.Instances < 2 {
		t.Errorf("groups are %v, want %v", got.Groups, want)
	}
	onlyR1 := len(got.Instances) == 1 && got.Instances[0].ID == "r1" && got.Instances[0].Requests < got.Fleet.Requests
	if !onlyR1 || len(got.Findings) > 0 {
		t.Errorf("want r1 alone, which is well, got %v", got)
	}
}
