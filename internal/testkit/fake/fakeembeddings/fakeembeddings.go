// Package fakeembeddings is a loopback /embeddings service with the strictest limits and the quirks of the real ones.
package fakeembeddings

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// maxInputs is DashScope's.
const maxInputs = 10

// meanings are all that the model knows. A vector has a dimension for each, and one for a text with none.
var meanings = [][]string{{"hotel", "lodging", "酒店"}, {"taxi", "cab ", "出租车"}, {"holiday", "vacation", "休假"}}

// Server gives texts that share a meaning the same direction.
type Server struct {
	URL string
	// Down makes it answer 503.
	Down atomic.Bool

	mu    sync.Mutex
	texts []string
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Take returns the texts that were embedded since the last call.
func (s *Server) Take() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	texts, s.texts = s.texts, nil
	return texts
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/embeddings" || len(request.Input) > maxInputs || slices.Contains(request.Input, "") {
		http.Error(w, `{"error":{"message":"invalid input"}}`, http.StatusBadRequest)
		return
	}
	if s.Down.Load() {
		http.Error(w, `{"error":{"message":"overloaded"}}`, http.StatusServiceUnavailable)
		return
	}
	s.mu.Lock()
	s.texts = append(s.texts, request.Input...)
	s.mu.Unlock()
	type item struct {
		Index     int       `json:"index,omitempty"` // as Gemini does
		Embedding []float32 `json:"embedding"`
	}
	var answer struct {
		Data  []item `json:"data"`
		Usage struct {
			Prompt int `json:"prompt_tokens"`
		} `json:"usage"`
	}
	for i, text := range slices.Backward(request.Input) {
		answer.Data, answer.Usage.Prompt = append(answer.Data, item{i, vectorOf(strings.ToLower(text))}), answer.Usage.Prompt+10
	}
	_ = json.NewEncoder(w).Encode(answer) // the client hung up
}

func vectorOf(text string) []float32 {
	vector := make([]float32, len(meanings)+1)
	for i, words := range meanings {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) {
			vector[i] = 0.5
		}
	}
	if slices.Max(vector) == 0 {
		vector[len(meanings)] = 1
	}
	return vector
}
