package kube

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/llmtop/llmtop/internal/source/launch"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// finder turns the pods that a query matches into targets.
type finder struct {
	query
	api    *api
	direct *http.Transport
}

// targets lists servers, then the exporters on their nodes. An endpoint keeps the route that it had before.
func (f *finder) targets(pods, exporters map[string]*pod, before map[endpoint]*route) ([]scrape.Target, map[endpoint]*route) {
	var targets []scrape.Target
	routes := map[endpoint]*route{}
	add := func(t scrape.Target, e endpoint) {
		routes[e] = cmp.Or(before[e], &route{endpoint: e, via: f.via, api: f.api, direct: f.direct})
		targets = append(targets, t.Through(routes[e]))
	}
	hasServer := map[string]bool{} // by node
	for _, key := range slices.Sorted(maps.Keys(pods)) {
		p := pods[key]
		if p.isExporter() || exporters[key] != nil {
			exporters[key] = p
			continue
		}
		c, engine := p.server()
		t, e, obstacle := describe(p, c, p.port(f.port, c, engine), f.query)
		if obstacle != "" {
			targets = append(targets, t.Pending(obstacle))
			continue
		}
		hasServer[p.Spec.NodeName] = true
		add(t, e)
	}
	for _, key := range slices.Sorted(maps.Keys(exporters)) {
		p := exporters[key]
		if p.Spec.NodeName == "" || !hasServer[p.Spec.NodeName] {
			continue
		}
		c, _ := p.server()
		t, e, obstacle := describe(p, c, p.port("", c, launch.Exporter), query{})
		if obstacle != "" {
			continue
		}
		about := t.About()
		about.DevicesOnly = true
		about.Labels = model.NewLabels(map[string]string{"node": about.Host})
		add(t.WithAbout(about), e)
	}
	return targets, routes
}

// describe makes the target of a pod's container, and says what keeps it from being scraped, if anything does.
func describe(p *pod, c container, port int, q query) (t scrape.Target, e endpoint, obstacle string) {
	e = p.endpoint(port)
	about := model.Target{
		ID:     model.Printable(p.key() + ":" + strconv.Itoa(port)),
		Name:   model.Printable(p.Metadata.Name),
		URL:    model.Printable("k8s://" + p.key()),
		Host:   model.Printable(cmp.Or(p.Spec.NodeName, p.Status.PodIP)),
		Port:   port,
		Labels: p.labels(),
	}
	obstacle = p.obstacle(c.Name)
	if port == 0 {
		about.ID = model.Printable(p.key() + ":" + q.port)
		obstacle = "the pod has no port named " + q.port + "; give port= its number"
	}
	if obstacle != "" {
		return t.WithAbout(about), e, obstacle
	}
	u := url.URL{Scheme: e.scheme, Host: e.address, Path: cleanPath(cmp.Or(q.path, p.Metadata.Annotations.Path))}
	parsed, err := scrape.ParseTargets([]string{u.String()})
	if err != nil {
		return t.WithAbout(about), e, model.Printable(err.Error())
	}
	about.URL = parsed[0].About().URL
	return parsed[0].WithAbout(about), e, ""
}

func (p *pod) endpoint(port int) endpoint {
	scheme := "http"
	if p.Metadata.Annotations.Scheme == "https" {
		scheme = "https"
	}
	return endpoint{
		namespace: p.Metadata.Namespace,
		pod:       p.Metadata.Name,
		scheme:    scheme,
		address:   net.JoinHostPort(p.Status.PodIP, strconv.Itoa(port)),
	}
}

func (p *pod) labels() model.Labels {
	labels := map[string]string{}
	for name, value := range p.Metadata.Labels {
		labels[model.Printable(name)] = model.Printable(value)
	}
	labels["pod"] = model.Printable(p.Metadata.Name)
	labels["namespace"] = model.Printable(p.Metadata.Namespace)
	if p.Spec.NodeName != "" {
		labels["node"] = model.Printable(p.Spec.NodeName)
	}
	return model.NewLabels(labels)
}
