package kube

import (
	"net"
	"net/http"
	"strings"
)

const proxyResource = "pods/proxy"

func isProxyPath(path string) bool {
	_, afterPods, _ := strings.Cut(path, "/pods/")
	return strings.Contains(afterPods, "/proxy/")
}

// proxy asks the pod through the API server. The error is the API server's; the pod's own failures are responses.
func (r *route) proxy(request *http.Request) (*http.Response, error) {
	_, port, _ := net.SplitHostPort(r.address) // JoinHostPort made it
	name := r.pod + ":" + port
	if r.scheme == "https" {
		name = "https:" + name
	}
	prefix := "/api/v1/namespaces/" + r.namespace + "/pods/" + name + "/proxy"
	// The user's other headers are for the pod, and the API server would take some as meant for itself.
	header := http.Header{}
	for _, key := range []string{"Accept", "Accept-Encoding"} {
		if value := request.Header.Get(key); value != "" {
			header.Set(key, value)
		}
	}
	response, err := r.api.get(request.Context(), prefix+cleanPath(request.URL.Path), request.URL.RawQuery, header)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		if s, fromAPI := peekStatus(response); fromAPI {
			_ = response.Body.Close()
			return nil, r.api.refuse(s, access{verb: "get", resource: proxyResource, namespace: r.namespace})
		}
	}
	// The API server rewrites a redirect to point at its proxy.
	if _, own, ok := strings.Cut(response.Header.Get("Location"), prefix); ok {
		response.Header.Set("Location", r.scheme+"://"+r.address+"/"+strings.TrimPrefix(own, "/"))
	}
	response.Request = request
	return response, nil
}
