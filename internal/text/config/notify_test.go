package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestNotifyAndListsOfRules(t *testing.T) {
	file, err := Parse(filepath.Join("etc", "config.yaml"), []byte(`alert: ["waiting > 20 for 1m", "ttft.p95 > 2s"]
notify:
  - webhook: https://hooks.example.com/llm
  - alertmanager: http://localhost:9093
  - command: [./page.sh, ./as-written]
  - command: logger
  - bell: yes
  - bell: false
  - format: pagerduty
    webhook: https://pager.example.com
    routing-key: abc
`), []string{"alert"})
	if err != nil {
		t.Fatal(err)
	}
	want := []Sink{
		{Kind: Webhook, URL: "https://hooks.example.com/llm", Line: 3},
		{Kind: Alertmanager, URL: "http://localhost:9093", Line: 4},
		{Kind: Command, Command: []string{"etc" + string(filepath.Separator) + "./page.sh", "./as-written"}, Line: 5},
		{Kind: Command, Command: []string{"logger"}, Line: 6},
		{Kind: Bell, Line: 7},
		{Kind: Webhook, URL: "https://pager.example.com", Format: "pagerduty", RoutingKey: "abc", Line: 10},
	}
	if !reflect.DeepEqual(file.Notify, want) || len(file.Settings[0].Values) != 2 {
		t.Errorf("got %+v", file)
	}
}

func TestNotifyMistakesNameTheLineAndNoURL(t *testing.T) {
	for item, words := range map[string]string{
		"webhok: https://h/secret":    `did you mean "webhook"`,
		"https://h/secret":            "`webhook: URL`",
		"webhook: [https://h/secret]": "one value",
		"webhook:":                    "no value",
		"command: []":                 "no value",
		"routing-key: secret":         "belong to a webhook",
		"routing_key: secret":         `did you mean "routing-key"`,
		"bell: loud":                  "true or false",
	} {
		_, err := Parse("config.yaml", []byte("notify:\n  - "+item), nil)
		message := fmt.Sprint(err)
		namesTheLine := strings.HasPrefix(message, "config.yaml:2: ")
		if !namesTheLine || !strings.Contains(message, words) || strings.Contains(message, "secret") {
			t.Errorf("%s: %v", item, err)
		}
	}
}
