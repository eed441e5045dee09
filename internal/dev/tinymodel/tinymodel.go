// Package tinymodel writes a language model with random weights, so that tests
// can run real llama.cpp and Ollama servers without downloading one.
package tinymodel

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

// Shape is the size of a model, and with it the speed. Embedding must be a multiple of twice Heads.
type Shape struct{ Embedding, FeedForward, Layers, Heads int }

var (
	// Small is about 1 MB, for tests that only need a server to load something.
	Small = Shape{Embedding: 64, FeedForward: 128, Layers: 2, Heads: 4}
	// Slow is about 200 MB. One core generates tens of tokens a second, which is slow enough to build a queue.
	Slow = Shape{Embedding: 512, FeedForward: 2048, Layers: 12, Heads: 8}
)

// contextLength is the most tokens that one request can hold.
const contextLength = 4096

// WriteFile writes a model to a file.
func WriteFile(path string, shape Shape) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, shape), file.Close())
}

// Write writes a model in GGUF format; the same shape gives the same bytes.
// The model generates only words, one token each, and never ends a text by itself.
func Write(w io.Writer, shape Shape) error {
	tokens, kinds := vocabulary()
	return writeGGUF(w, []key{
		{"general.architecture", "llama"},
		{"general.name", "tiny"},
		{"general.file_type", uint32(float32Tensor)},
		{"llama.context_length", uint32(contextLength)},
		{"llama.embedding_length", uint32(shape.Embedding)},
		{"llama.feed_forward_length", uint32(shape.FeedForward)},
		{"llama.block_count", uint32(shape.Layers)},
		{"llama.attention.head_count", uint32(shape.Heads)},
		{"llama.attention.head_count_kv", uint32(shape.Heads)},
		{"llama.attention.layer_norm_rms_epsilon", float32(1e-5)},
		{"tokenizer.ggml.model", "llama"},
		{"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.scores", make([]float32, len(tokens))},
		{"tokenizer.ggml.token_type", kinds},
		{"tokenizer.ggml.unknown_token_id", uint32(0)},
		{"tokenizer.ggml.bos_token_id", uint32(1)},
		{"tokenizer.ggml.eos_token_id", uint32(2)},
	}, shape.tensors(len(tokens)))
}

func (s Shape) tensors(tokens int) []tensor {
	source := rand.New(rand.NewPCG(1, 1))
	random := func(int) float32 { return (source.Float32() - 0.5) / 10 }
	one := func(int) float32 { return 1 }
	// A score of zero is never among the best, so no control token or stray byte is sampled.
	wordsOnly := func(i int) float32 {
		if i < firstWord*s.Embedding {
			return 0
		}
		return random(i)
	}

	e, f := s.Embedding, s.FeedForward
	tensors := []tensor{
		{"token_embd.weight", []int{e, tokens}, random},
		{"output_norm.weight", []int{e}, one},
		{"output.weight", []int{e, tokens}, wordsOnly},
	}
	for layer := range s.Layers {
		name := func(part string) string { return fmt.Sprintf("blk.%d.%s.weight", layer, part) }
		tensors = append(tensors, []tensor{
			{name("attn_norm"), []int{e}, one},
			{name("attn_q"), []int{e, e}, random},
			{name("attn_k"), []int{e, e}, random},
			{name("attn_v"), []int{e, e}, random},
			{name("attn_output"), []int{e, e}, random},
			{name("ffn_norm"), []int{e}, one},
			{name("ffn_gate"), []int{e, f}, random},
			{name("ffn_up"), []int{e, f}, random},
			{name("ffn_down"), []int{f, e}, random},
		}...)
	}
	return tensors
}
