package fakemodel

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Drawing is a request for a picture.
type Drawing struct {
	Prompt    string
	Originals [][]byte
}

func admitDrawing(r *Request) *refusal {
	var asked struct{ Model, Prompt string }
	r.Drawing = &Drawing{}
	upload := http.Request{Method: http.MethodPost, Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body))}
	switch {
	case strings.HasSuffix(r.URL.Path, "/generations") && json.Unmarshal(r.Body, &asked) == nil:
	case strings.HasSuffix(r.URL.Path, "/edits") && upload.ParseMultipartForm(1<<30) == nil:
		asked.Model, asked.Prompt = upload.FormValue("model"), upload.FormValue("prompt")
		files := upload.MultipartForm.File
		if len(files["image"]) > 1 || len(files["image"])+len(files["image[]"]) == 0 {
			return invalid("Provide one 'image', or several as 'image[]'.")
		}
		for _, header := range slices.Concat(files["image"], files["image[]"]) {
			if !slices.Contains([]string{"image/png", "image/jpeg", "image/webp"}, header.Header.Get("Content-Type")) {
				return invalid("Invalid file: unsupported mimetype.")
			}
			file, _ := header.Open() // it is in memory
			content, _ := io.ReadAll(file)
			r.Drawing.Originals = append(r.Drawing.Originals, content)
		}
	}
	if asked.Model == "" || asked.Prompt == "" {
		return invalid("You must provide a model and a prompt.")
	}
	r.Model, r.Drawing.Prompt = asked.Model, asked.Prompt
	return nil
}
