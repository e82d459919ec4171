package web

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"log/slog"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

// keptFor is how long the later parts of a page come from the copy that its first part made.
const keptFor = time.Hour

// keptPages holds a session's long pages between their parts.
type keptPages struct {
	cache sandbox.Cache
	// reading is the arguments that change a page's text.
	reading string
}

func (f *fetcher) keptPages(caller agent.Caller, args fetchArgs) keptPages {
	if f.options.Sandbox == nil {
		return keptPages{}
	}
	return keptPages{f.options.Sandbox.ForCaller(caller).Cache(), fmt.Sprintf("%t %t %q", args.Full, args.renders(), args.Encoding)}
}

func (k keptPages) key(address string) string { return fmt.Sprint("page ", k.reading, " ", address) }

func (k keptPages) get(address string) (p page, found bool) {
	file := k.cache.Open(k.key(address))
	if file == nil {
		return p, false
	}
	defer file.Close()
	found = time.Since(file.ModTime()) < keptFor && gob.NewDecoder(file).Decode(&p) == nil
	return p, found
}

// put also keeps the page under the address that redirects led to, which its results show.
func (k keptPages) put(asked string, p page) {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(p) // strings always encode
	for address := range map[string]bool{asked: true, p.URL: true} {
		if err := k.cache.Put(k.key(address), bytes.NewReader(encoded.Bytes())); err != nil {
			slog.Warn("a page could not be kept, so its next part is fetched anew", "error", err)
		}
	}
}
