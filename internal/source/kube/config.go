package kube

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/llmtop/llmtop/model"
)

// client-go logs to the terminal, where it would spoil the screen.
var silenceLogs = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// openAPI also returns the context's namespace.
func openAPI(o Options) (*api, string, error) {
	silenceLogs()
	a := &api{options: o, firstPause: 200 * time.Millisecond, renewalGap: time.Second}
	namespace, err := a.load()
	switch {
	case clientcmd.IsEmptyConfig(err):
		const remedy = "give --kubeconfig or --context, set KUBECONFIG, or run llmtop in a pod"
		return nil, "", errors.New("no Kubernetes cluster is configured; " + remedy)
	case err != nil:
		const remedy = "check --kubeconfig and --context with kubectl config get-contexts"
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %s; %s", model.Printable(err.Error()), remedy)
	}
	return a, namespace, nil
}

func (a *api) load() (namespace string, err error) {
	loader := newLoader(a.options)
	config, err := loader.ClientConfig()
	if err != nil {
		return "", err
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return "", err
	}
	// A later `kubectl config use-context` must not move a run to another cluster.
	a.options.Context = cmp.Or(a.options.Context, raw.CurrentContext)
	a.server, _, err = rest.DefaultServerUrlFor(config)
	if err != nil {
		return "", err
	}
	a.transport, err = newTransport(config)
	if err != nil {
		return "", err
	}
	namespace, _, err = loader.Namespace()
	return namespace, err
}

// reload takes up credentials that have changed on disk. client-go renews a plugin's by itself.
func (a *api) reload() (http.RoundTripper, bool) {
	config, err := newLoader(a.options).ClientConfig()
	if err != nil || config.ExecProvider != nil {
		return nil, false
	}
	if server, _, err := rest.DefaultServerUrlFor(config); err != nil || server.String() != a.server.String() {
		return nil, false
	}
	transport, err := newTransport(config)
	return transport, err == nil
}

func newLoader(o Options) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil // a migration writes files
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: o.Context})
}

func newTransport(config *rest.Config) (http.RoundTripper, error) {
	config.UserAgent = "llmtop"
	if config.AuthProvider != nil {
		return providerTransport(config)
	}
	if config.ExecProvider == nil {
		return rest.TransportFor(config)
	}
	config.ExecProvider.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return podRefusals{next: next} })
	// client-go gives every run of the plugin what os.Stderr is at this moment, and has no setting for it.
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = nowhere
	return rest.TransportFor(config)
}

// podRefusals turns a proxied pod's 401 into 403, since client-go would run the credential plugin for each one.
type podRefusals struct{ next http.RoundTripper }

func (p podRefusals) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized && isProxyPath(request.URL.Path) {
		if _, fromAPI := peekStatus(response); !fromAPI {
			response.StatusCode = http.StatusForbidden
		}
	}
	return response, nil
}
