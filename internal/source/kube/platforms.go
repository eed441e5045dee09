package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/source/launch"
)

// nodeIndexLabels number the pods of one server from its leader's 0.
var nodeIndexLabels = []string{
	"leaderworkerset.sigs.k8s.io/worker-index",
	"rbg.workloads.x-k8s.io/component-index",               // RoleBasedGroup
	"stormservice.orchestration.aibrix.ai/pod-group-index", // AIBrix
}

// ordinalLabels number the pods of a StatefulSet or a Job, which may be the nodes of one server or replicas.
var ordinalLabels = []string{"apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index"}

// roleLabels say which half of split serving a pod does. Users name the roles, except with llm-d and Dynamo.
var roleLabels = []string{
	"llm-d.ai/role", // KServe sets it too
	"nvidia.com/dynamo-sub-component-type",
	"nvidia.com/dynamo-component-type",
	"disaggregatedset.x-k8s.io/role",
	"rbg.workloads.x-k8s.io/role-name",
	"rolebasedgroup.workloads.x-k8s.io/role",
	"role-name", // AIBrix
	"role",
	"model", // production-stack's router picks by it, as in llama-prefill
}

const (
	prefill = "prefill"
	decode  = "decode"
)

func (p *pod) firstLabel(names []string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, p.Metadata.Labels[name])
	}
	return value
}

func (p *pod) rank() string {
	return cmp.Or(p.firstLabel(nodeIndexLabels), p.firstLabel(ordinalLabels))
}

// serving asks a server's command first. Labels tell that a pod is no leader, but not whether it takes requests of its own.
func (p *pod) serving(s server) launch.Serving {
	if serving := s.call.Serving(s.engine); serving != launch.Unknown {
		return serving
	}
	labels := p.Metadata.Labels
	followsLeader := cmp.Or(p.firstLabel(nodeIndexLabels), "0") != "0" || labels["ray.io/node-type"] == "worker"
	inMPIJob := labels["training.kubeflow.org/job-role"] != "" // its launcher has the command, and one of its workers the port
	if followsLeader || inMPIJob {
		return launch.Perhaps
	}
	return launch.Serves
}

// roles holds OME's services that have a decoder. The engine of such a service only prefills.
type roles map[string]bool

func newRoles(pods map[string]*pod) roles {
	r := roles{}
	for _, p := range pods {
		if service, component := p.inOME(); component == "decoder" {
			r[service] = true
		}
	}
	return r
}

func (p *pod) inOME() (service, component string) {
	name := p.Metadata.Labels["ome.io/inferenceservice"]
	if name == "" {
		return "", ""
	}
	return p.Metadata.Namespace + "/" + name, p.Metadata.Labels["component"]
}

// of returns prefill, decode, or nothing for a pod that does both.
func (r roles) of(p *pod) string {
	switch service, component := p.inOME(); {
	case component == "decoder":
		return decode
	case component == "engine" && r[service]:
		return prefill
	}
	for _, name := range roleLabels {
		words := strings.Split(strings.ToLower(p.Metadata.Labels[name]), "-")
		prefills, decodes := slices.Contains(words, prefill), slices.Contains(words, decode)
		switch {
		case prefills && decodes:
			return ""
		case prefills:
			return prefill
		case decodes:
			return decode
		}
	}
	return ""
}
