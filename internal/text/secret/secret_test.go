package secret

import (
	"net/url"
	"path"
	"testing"
)

func TestURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:hunter2@gpu1:8000/metrics":        "https://gpu1:8000/metrics",
		"https://hunter2@gpu1/a%20b#hunter2":          "https://gpu1/a%20b",
		"http://gpu1/metrics?model=m/7b&key=hunter2":  "http://gpu1/metrics?key=...&model=m%2F7b",
		"http://gpu1:8000/qwen@v2/metrics":            "http://gpu1:8000/qwen@v2/metrics",
		"prom+http://me:hunter2@prom:9090/prometheus": "prom+http://prom:9090/prometheus",
	} {
		u, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := URL(u); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestUnparsed(t *testing.T) {
	for text, want := range map[string]string{
		"gpu1:port":                             "gpu1:port",
		"me:hunter2@gpu1":                       "gpu1",
		"hunter2@gpu1":                          "gpu1",
		"a=http://me:1/hun ter@2@gpu1:0":        "a=http://gpu1:0",
		"ssh://gpu1/metrics?hunter2":            "ssh://gpu1/metrics",
		"prom+http://me:a?hunter2@prom?hunter2": "prom+http://prom",
	} {
		if got := Unparsed(text); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestTextCutsCredentialsOutOfTheAddressesThatItQuotes(t *testing.T) {
	for address, want := range map[string]string{
		"http://me:hunter2@gpu1":          "http://gpu1",
		"me:1/hun ter@2@gpu1:8000":        "gpu1:8000",
		"--fleet=me:hunter2@gpu1":         "--fleet=gpu1",
		"@http://me:hunter2@gpu1":         "@http://gpu1",
		"dns+me:hunter2@llm:8000":         "dns+llm:8000",
		"dns+https://me:hunter2@llm:8000": "dns+https://llm:8000",

		"ssh://ada@gpu1:22/8000":      "ssh://ada@gpu1:22/8000",
		"@lists/ada@corp.txt":         "@lists/ada@corp.txt",
		"k8s://llm?selector=app=vllm": "k8s://llm?selector=app=vllm",
	} {
		const advice = ": no such file; write @FILE"
		if got := Text("open "+address+advice, Known{Addresses: []string{address}}); got != "open "+want+advice {
			t.Errorf("%s gives %q", address, got)
		}
	}
}

func TestTextFindsCredentialsInAnAddressThatWasTakenForAPath(t *testing.T) {
	const address = "http://me:hunter2@gpu1"
	if got := Text(path.Clean(address), Known{Addresses: []string{address}}); got != "http:/gpu1" {
		t.Errorf("got %q", got)
	}
}

func TestTextHidesValues(t *testing.T) {
	got := Text("bad token hunter2 (hunter2)", Known{Values: []string{"", "hunter2"}})
	if want := "bad token ... (...)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
