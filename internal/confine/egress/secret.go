package egress

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// minEncodedBytes is the least length at which encodings of a secret are looked for. Shorter ones would match by chance.
const minEncodedBytes = 8

// Secret is a credential that commands use and never hold.
type Secret struct {
	// Name is that of the variable which holds the placeholder.
	Name, Value string
	Hosts       []string
}

// Placeholder stands for the value. It is the same in every command, so it may be kept in a file.
func (s Secret) Placeholder() string { return "placeholder-" + s.Name + "-skillgate" }

// insert puts the value in the placeholder's place, and reports whether there was one.
func (s Secret) insert(header http.Header) (used bool) {
	for _, values := range header {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, s.Placeholder(), s.Value)
			if scheme, encoded, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Basic") {
				if plain, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded)); err == nil && bytes.Contains(plain, []byte(s.Placeholder())) {
					values[i] = scheme + " " + base64.StdEncoding.EncodeToString(bytes.ReplaceAll(plain, []byte(s.Placeholder()), []byte(s.Value)))
				}
			}
			used = used || values[i] != value
		}
	}
	return used
}

// spellings returns the value, and the usual ways in which a server would repeat it.
func (s Secret) spellings() []string {
	quoted, _ := json.Marshal(s.Value) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	plainJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.Value)
	all := []string{
		s.Value, inJSON, plainJSON, strings.ReplaceAll(plainJSON, "/", `\/`),
		url.QueryEscape(s.Value), url.PathEscape(s.Value), html.EscapeString(s.Value),
	}
	if len(s.Value) < minEncodedBytes {
		return all
	}
	all = append(all, strings.ToUpper(s.Value), strings.ToLower(s.Value), hex.EncodeToString([]byte(s.Value)))
	// Base64 has a spelling for each offset in a group of three bytes. The characters
	// at either end also depend on what stands beside the value, and are left out.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), s.Value...))
			all = append(all, encoded[(offset*8+5)/6:(offset+len(s.Value))*8/6])
		}
	}
	return all
}

// Mask replaces the values of secrets with their placeholders.
type Mask []replacement

type replacement struct{ spelling, placeholder []byte }

// NewMask returns the mask of these secrets, longest spelling first.
func NewMask(secrets []Secret) (mask Mask) {
	for _, secret := range secrets {
		for _, spelling := range slices.Compact(slices.Sorted(slices.Values(secret.spellings()))) {
			mask = append(mask, replacement{[]byte(spelling), []byte(secret.Placeholder())})
		}
	}
	slices.SortStableFunc(mask, func(a, b replacement) int { return len(b.spelling) - len(a.spelling) })
	return mask
}

// Text masks a whole text.
func (m Mask) Text(text string) string { return string(m.apply([]byte(text))) }

func (m Mask) apply(data []byte) []byte {
	for _, r := range m {
		if bytes.Contains(data, r.spelling) {
			data = bytes.ReplaceAll(data, r.spelling, r.placeholder)
		}
	}
	return data
}

// copy masks a stream. It holds back the end of an unfinished line, which may be the
// start of a value. How much it holds does not depend on whether it is, so that tells nothing.
func (m Mask) copy(to io.Writer, from io.Reader) error {
	if len(m) == 0 {
		_, err := io.Copy(to, from)
		return err
	}
	var held []byte
	for chunk := make([]byte, 32<<10); ; {
		n, readErr := from.Read(chunk)
		held = m.apply(append(held, chunk[:n]...))
		ready := max(len(held)-len(m[0].spelling), bytes.LastIndexByte(held, '\n')+1)
		if readErr == io.EOF {
			_, err := to.Write(held)
			return err
		}
		if _, err := to.Write(held[:ready]); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
		held = append(held[:0], held[ready:]...)
	}
}
