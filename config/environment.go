package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillgate/internal/text/dotenv"
)

const (
	maxFileBytes = 1 << 20
	// Redacting anything shorter, such as the 1 of DEBUG: 1, would garble the log.
	minSecretBytes = 6
)

// environment resolves references, and remembers the files and secrets it met.
type environment struct {
	dir     string
	dotenv  map[string]string
	files   []string
	secrets []string
}

func (e *environment) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := e.dotenv[name]
	return value, ok
}

// expand replaces ${NAME} and ${file:PATH} in one pass, so that what they bring
// is never read again. $${ stands for ${. In a secret, each of them is one too.
func (e *environment) expand(text string, secret bool) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		out.WriteString(before)
		if strings.HasSuffix(before, "$") {
			out.WriteString("{")
			text = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errReference
		}
		value, err := e.resolve(name)
		if err != nil {
			return "", err
		}
		if secret || strings.HasPrefix(name, "file:") || soundsSecret(name) {
			e.secrets = append(e.secrets, value)
		}
		if out.WriteString(value); out.Len() > maxFileBytes {
			return "", errors.New("expands to more than 1 MiB")
		}
		text = rest
	}
}

var errReference = errors.New("a reference is written ${NAME} or ${file:PATH}, without a default; write $${ for a plain ${")

func (e *environment) resolve(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		path, err := e.absolute(strings.TrimSpace(path))
		if err != nil {
			return "", err
		}
		text, err := e.read(path)
		return strings.TrimRight(text, "\n"), err
	}
	if value, ok := e.lookup(name); ok {
		return value, nil
	}
	switch {
	case !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name):
		return "", errReference
	case name != strings.ToUpper(name) && shown(name) == "": // perhaps the secret itself, in braces
		name = "..."
	}
	return "", fmt.Errorf("${%s} is not set; set it in the environment or in .env", name)
}

// read returns a file's text with LF line ends. It is UTF-8, or UTF-16 with a BOM.
func (e *environment) read(path string) (string, error) {
	if !slices.Contains(e.files, path) {
		e.files = append(e.files, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s: larger than 1 MiB", path)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if at := strings.IndexAny(text, "\x00"+string(utf8.RuneError)); at >= 0 {
		return "", fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", path, 1+strings.Count(text[:at], "\n"))
	}
	return text, nil
}

// readDotenv reads a .env file, if there is one.
func (e *environment) readDotenv(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil // a Python virtual environment
	}
	text, err := e.read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	statements, err := dotenv.Parse(path, text)
	for _, s := range statements {
		if !s.Literal {
			if s.Value, err = e.expand(s.Value, false); err != nil {
				return fmt.Errorf("%s:%d: %w", path, s.Line, err)
			}
		}
		if s.Name != "" {
			e.dotenv[s.Name] = s.Value
		}
	}
	return err
}

// proxy returns the proxy variables that only .env sets, and all that it has written.
func (e *environment) proxy() (found, written map[string]string) {
	found, written = map[string]string{}, map[string]string{}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"} {
		_, upper := os.LookupEnv(name)
		_, lower := os.LookupEnv(strings.ToLower(name))
		value := cmp.Or(e.dotenv[name], e.dotenv[strings.ToLower(name)])
		if written[name] = value; value != "" && !upper && !lower {
			found[name] = value
		}
		if parsed, err := url.Parse(cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)), value)); err == nil {
			e.noteCredentials(parsed)
		}
	}
	return found, written
}

func soundsSecret(name string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(end string) bool {
		return strings.HasSuffix(strings.ToUpper(name), end)
	})
}

func (e *environment) noteCredentials(address *url.URL) {
	password, _ := address.User.Password()
	_, encoded, _ := strings.Cut(address.User.String(), ":")
	e.secrets = append(e.secrets, password, encoded)
	for name, values := range address.Query() {
		if soundsSecret(name) {
			e.secrets = append(e.secrets, values...)
		}
	}
}

// allSecrets puts the longest first, so that redacting a part spares no whole.
func (e *environment) allSecrets() []string {
	var secrets []string
	for _, secret := range e.secrets {
		secret = strings.TrimSpace(secret)
		secrets = append(secrets, secret, strings.TrimPrefix(secret, "Bearer "))
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretBytes })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(secrets)
}
