package main

import (
	"regexp"
	"strings"
)

var passwordInURL = regexp.MustCompile(`^(?:[^:]*://)?[^:/]*(:(?:[^/]|/[^/]).*@)`)

// withoutPasswords is for errors that quote an argument, such as a URL given where a file was expected.
func withoutPasswords(message string, args []string) string {
	for _, arg := range args {
		if match := passwordInURL.FindStringSubmatch(arg); match != nil {
			message = strings.ReplaceAll(message, match[1], ":...@")
		}
	}
	return message
}
