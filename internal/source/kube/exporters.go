package kube

import (
	"context"
	"net/http"
	"slices"
)

// The labels that the GPU Operator, NVIDIA's chart and GKE put on dcgm-exporter. A selector cannot say "or" across keys.
var exporterSelectors = []string{
	"app in (nvidia-dcgm-exporter,dcgm-exporter)",
	"app.kubernetes.io/name in (dcgm-exporter,gke-managed-dcgm-exporter)",
}

// Where dcgm-exporter is usually installed, for users who may not list all namespaces.
var exporterNamespaces = []string{"gpu-operator", "nvidia-gpu-operator", "gke-managed-system", "monitoring", "kube-system"}

// watchExporters reports no failure: servers can be watched without their GPUs.
func (f *finder) watchExporters(ctx context.Context, into *podSet) {
	namespaces := exporterNamespaces
	if f.namespace != allNamespaces && !slices.Contains(namespaces, f.namespace) {
		namespaces = append([]string{f.namespace}, namespaces...)
	}
	untilForbidden := func(namespace, selector string) {
		w := &watch{api: f.api, namespace: namespace, selector: selector, into: into, wanted: func(*pod) bool { return true }}
		w.run(ctx, func(err error) bool { return !hasCode(err, http.StatusForbidden) })
	}
	for _, selector := range exporterSelectors {
		go func() {
			untilForbidden(allNamespaces, selector)
			if ctx.Err() != nil {
				return
			}
			for _, namespace := range namespaces {
				go untilForbidden(namespace, selector)
			}
		}()
	}
}
