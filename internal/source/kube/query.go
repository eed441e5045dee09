package kube

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const allNamespaces = "*"

// way says how pods are reached. The zero value leaves it open.
type way string

const (
	viaDirect way = "direct"
	viaProxy  way = "proxy"
)

// query is what a k8s:// target asks for.
type query struct {
	namespace, selector string
	port                string // a number, or the name of a container's port
	path                string
	via                 way
}

var (
	namespaceName = regexp.MustCompile(`^(\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$`)
	portName      = regexp.MustCompile(`^[-a-z0-9]*[a-z][-a-z0-9]*$`)
)

func parseQuery(text string) (query, error) {
	const form = "write k8s://NAMESPACE?selector=app=vllm&port=8000, where each part is optional and * means all namespaces"
	rest, ok := strings.CutPrefix(text, "k8s://")
	namespace, options, _ := strings.Cut(rest, "?")
	q := query{namespace: strings.TrimSuffix(namespace, "/")}
	if !ok || !namespaceName.MatchString(q.namespace) {
		return q, errors.New("it names no namespace; " + form)
	}
	values, err := url.ParseQuery(options)
	if err != nil {
		return q, errors.New("its options cannot be read; " + form)
	}
	for key, given := range values {
		last := given[len(given)-1]
		switch key {
		case "selector":
			q.selector = strings.Join(given, ",")
		case "port":
			q.port = last
			if portNumber(last) == 0 && !portName.MatchString(last) {
				return q, errors.New("its port must be from 1 to 65535, or the name of a container's port")
			}
		case "path":
			q.path = last
		case "via":
			q.via = way(last)
			if q.via != viaDirect && q.via != viaProxy {
				return q, errors.New("via must be direct or proxy; leave it out to try both")
			}
		default:
			return q, fmt.Errorf("it has no option %q; use selector, port, path or via, and join labels with commas", key)
		}
	}
	return q, nil
}

// portNumber returns 0 for text that is no port.
func portNumber(text string) int {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}
