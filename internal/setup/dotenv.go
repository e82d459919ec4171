package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillgate/internal/text/dotenv"
)

const dotenvName = ".env"

type assignment struct{ name, value string }

// dotenvFile is a .env as it was written, to be changed in no other place than init's variables.
type dotenvFile struct {
	path       string
	statements []dotenv.Statement
}

func readDotenv(path string) (*dotenvFile, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return &dotenvFile{path: path}, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return nil, fmt.Errorf("%s is not a plain file of up to 1 MiB: move it, or use --config to set up in another folder", path)
	}
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, err
	}
	statements, err := dotenv.Parse(path, string(content))
	return &dotenvFile{path, statements}, err
}

// value is empty for one that refers to something else, which only config.Load can work out.
func (d *dotenvFile) value(name string) string {
	if old := d.find(name); old.Literal || !strings.Contains(old.Value, "${") {
		return old.Value
	}
	return ""
}

func (d *dotenvFile) find(name string) dotenv.Statement {
	for _, s := range slices.Backward(d.statements) {
		if s.Name == name {
			return s
		}
	}
	return dotenv.Statement{}
}

// with returns the file's text with the secrets set, each in its old place if it had one.
// It changes a value that is there only if forced.
func (d *dotenvFile) with(secrets []assignment, force bool) (string, error) {
	statements := slices.Clone(d.statements)
	for _, secret := range secrets {
		next, fits := dotenv.Assign(secret.name, secret.value)
		switch old := d.find(secret.name); {
		case d.value(secret.name) == secret.value:
			continue
		case !fits:
			return "", fmt.Errorf("%s holds a ' or ends in a backslash, which init cannot write to .env: "+
				"give a stand-in and --no-check, then save the value in a file and write ${file:PATH} in the config", secret.name)
		case old.Value != "" && !force:
			return "", fmt.Errorf("%s already gives %s another value: use --force to replace it", d.path, secret.name)
		case old.Name == "":
			statements = append(statements, next)
		}
		for i := range statements {
			if statements[i].Name == secret.name {
				statements[i] = next
			}
		}
	}
	var text strings.Builder
	for _, s := range statements {
		text.WriteString(strings.TrimSuffix(s.Text, "\n") + "\n")
	}
	return text.String(), nil
}
