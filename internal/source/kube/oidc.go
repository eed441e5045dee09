package kube

import (
	"net/http"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has: oidc, and advice for those that were removed
	"k8s.io/client-go/rest"
)

// The provider's own error is not shown, since it quotes the issuer's answer, which can hold a token.
var errLogin = &refusal{
	code:  http.StatusUnauthorized,
	cause: "the kubeconfig's OIDC token has expired and cannot be renewed; run kubectl get pods to see why, or log in again",
}

// providerTransport signs requests with a kubeconfig's auth-provider. As with kubectl, a renewed token is written to the kubeconfig.
func providerTransport(config *rest.Config) (http.RoundTripper, error) {
	// client-go keeps one provider for each such key, and would never take up a later login if the key were only the host.
	key := config.Host + " " + config.AuthProvider.Config["id-token"]
	provider, err := rest.GetAuthProvider(key, config.AuthProvider, config.AuthConfigPersister)
	if err != nil {
		return nil, err
	}
	config.AuthProvider = nil
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return signer{provider: provider, next: next} })
	return rest.TransportFor(config)
}

// signer tells a provider's failure from the network's, by whether the request was sent.
type signer struct {
	provider rest.AuthProvider
	next     http.RoundTripper
}

func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := false
	send := roundTripFunc(func(signed *http.Request) (*http.Response, error) {
		sent = true
		return s.next.RoundTrip(signed)
	})
	response, err := s.provider.WrapTransport(send).RoundTrip(request)
	if err != nil && !sent {
		return nil, errLogin
	}
	return response, err
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
