package launch

import (
	"slices"
	"strings"
	"testing"
)

func inShell(script string) Container {
	return Container{
		Image:   "vllm/vllm-openai",
		Command: []string{"/bin/bash", "-ec", script},
		Env:     map[string]string{"P": "81", "INDIRECT": "$(P)", "FLAGS": "--port 82", "LWS_WORKER_INDEX": "1", "SECRET": ""},
	}
}

func TestPortsInScripts(t *testing.T) {
	for script, want := range map[string]int{
		`vllm serve m --port=$P`:                                    81,
		`vllm serve m --port "$(INDIRECT)"`:                         81,
		`vllm serve m --port ${UNSET:-83}`:                          83,
		`vllm serve m --port ${SECRET:-83}`:                         0,
		`eval "exec vllm serve m $FLAGS"`:                           82,
		"export P=${P:-1}\nvllm serve m \\\n  --port $P":            81,
		"ARGS=(\n  --port 84\n)\nvllm serve m \"${ARGS[@]}\"":       84,
		`A="--port 85"; A="$A -tp 2"; vllm serve m $A`:              85,
		`ray start --head --port=6379; vllm serve m`:                0,
		`vllm serve m --port 86& proxy --port 1`:                    86,
		`vllm serve m -tp $(nvidia-smi -L | wc -l; true) --port 87`: 87,
		"vllm serve m\n# --port 1":                                  0,
		`DYN_SYSTEM_PORT=88 python3 -m dynamo.vllm`:                 88,
		`pip install vllm-router -U && vllm serve m --port 89`:      89,
	} {
		e, call := OfContainer(inShell(script))
		if got, _ := call.GivenPort(e); got != want {
			t.Errorf("%q: got port %d, want %d", script, got, want)
		}
	}
}

func TestWhichNodesServe(t *testing.T) {
	const (
		branches = `if [ $R = 0 ]; then vllm serve m; else vllm serve m --headless; fi`
		onRay    = `if [ $R = 0 ]; then ray start --head; vllm serve m; else ray start --address=a:6379 --block; fi`
		sglang   = `python3 -m sglang.launch_server --enable-metrics `
	)
	for _, test := range []struct {
		script, rank string
		want         Serving
	}{
		{script: `vllm serve m --nnodes 2 --node-rank 0`, want: Unknown},
		{script: `vllm serve m --nnodes 2 --node-rank 1 --headless`, want: Worker},
		{script: `eval "vllm serve m --data-parallel-start-rank $(( 2 * 4 )) --headless"`, rank: "0", want: Worker},
		{script: `python -m dynamo.vllm --headless`, want: Worker},
		{script: "# the others add --headless\nvllm serve m", want: Unknown},
		{script: `vllm serve m --data-parallel-start-rank 4 --data-parallel-hybrid-lb --node-rank 1`, want: Serves},
		{script: `vllm serve m --data-parallel-rank=1`, want: Serves},
		{script: `vllm serve m --node-rank=$LWS_WORKER_INDEX`, want: Perhaps},
		{script: branches, want: Perhaps},
		{script: branches, rank: "0", want: Serves},
		{script: `if [ $R != 0 ]; then H=--headless; fi; vllm serve m $H`, want: Perhaps},
		{script: `vllm serve m $([ $R = 0 ] || echo --headless )`, want: Perhaps},

		{script: `ray start --address=leader:6379 --block`, want: Perhaps},
		{script: `bash multi-node-serving.sh worker --ray_address=a`, want: Perhaps},
		{script: `ray start --head --block`, want: Unknown},
		{script: onRay, rank: "1", want: Perhaps},
		{script: onRay, rank: "0", want: Unknown},
		{script: `ssh-keygen -A && /usr/sbin/sshd -D`, want: Perhaps},
		{script: `sshd; mpirun -H a,b bash -c 'trtllm-llmapi-launch trtllm-serve m'`, want: Unknown},

		{script: sglang + `--nnodes 2 --node-rank 0`, want: Serves},
		{script: sglang + `--nnodes 2 --node-rank $(LWS_WORKER_INDEX)`, want: Worker},
		{script: sglang + `--nnodes 2 --node-rank ${HOSTNAME##*-}`, rank: "1", want: Worker},
		{script: sglang + `--nnodes 2 --node-rank ${HOSTNAME##*-}`, want: Unknown},
		{script: sglang + `--nnodes 2 --node-rank 1 --dp-size 16`, want: Serves},
		{script: sglang + `--nnodes 4 --node-rank 1 --dp-size 2`, want: Worker},
		{script: sglang + `--nnodes 4 --node-rank 2 --dp-size 2`, want: Serves},
		{script: sglang + `--nnodes 2 --node-rank 1 --dp-size 8 --pp-size 2`, want: Worker},
		{script: `sglang serve --nnodes 2 --node-rank 1 --dp-size 16`, want: Worker},
		{script: `python -m dynamo.sglang --node-rank 3`, want: Worker},
	} {
		c := inShell(test.script)
		c.Rank = test.rank
		e, call := OfContainer(c)
		if got := call.Serving(e); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestRankPorts(t *testing.T) {
	isOpen := func(port int) bool { return port <= 8003 }
	for ranks, want := range map[string][]int{
		"--data-parallel-size-local=2": {8000, 8001},
		"-dpl 3":                       {8000, 8001, 8002},
		"-dpl $(nproc)":                {8000, 8001, 8002, 8003},
	} {
		_, call := OfContainer(inShell("vllm serve m " + ranks))
		if got := call.RankPorts(8000, isOpen); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", ranks, got, want)
		}
	}
}

func TestVariablesCannotMultiplyWithoutEnd(t *testing.T) {
	c := inShell("vllm serve" + strings.Repeat(" $MANY", 1000))
	c.Env["MANY"] = strings.Repeat("a ", 1000)
	if _, call := OfContainer(c); len(call.Args) > mostWords+1000 {
		t.Errorf("the command has %d words", len(call.Args))
	}
}
