package tinymodel

import "fmt"

// Kinds of token, as llama.cpp numbers them.
const (
	wordToken    = 1
	unknownToken = 2
	controlToken = 3
	byteToken    = 6
)

// firstWord is the id after the three special tokens and the bytes.
const firstWord = 3 + 256

// vocabulary lists what a SentencePiece tokenizer requires, then every word of one or two letters.
func vocabulary() (tokens []string, kinds []int32) {
	add := func(token string, kind int32) {
		tokens = append(tokens, token)
		kinds = append(kinds, kind)
	}
	add("<unk>", unknownToken)
	add("<s>", controlToken)
	add("</s>", controlToken)
	for b := range 256 {
		add(fmt.Sprintf("<0x%02X>", b), byteToken)
	}
	const space, letters = "\u2581", "abcdefghijklmnopqrstuvwxyz"
	for _, first := range letters {
		add(space+string(first), wordToken)
		for _, second := range letters {
			add(space+string(first)+string(second), wordToken)
		}
	}
	return tokens, kinds
}
