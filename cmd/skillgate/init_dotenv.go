package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const dotenvName = ".env"

type assignment struct{ name, value string }

// line uses single quotes, in which everything is literal but that they cannot hold
// one of their own or end in a backslash.
func (a assignment) line() string {
	if !strings.Contains(a.value, "'") && !strings.HasSuffix(a.value, `\`) {
		return fmt.Sprintf("%s='%s'\n", a.name, a.value)
	}
	value := strings.ReplaceAll(a.value, "${", "$${")
	if strings.HasSuffix(value, `\`) || strings.HasSuffix(value, `"`) {
		value += "${file:" + os.DevNull + "}" // adds nothing, but godotenv misreads either sign before a closing quote
	}
	return fmt.Sprintf("%s=\"%s\"\n", a.name, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`).Replace(value))
}

// dotenv is a .env file as it was written, to be changed in no other place than init's variables.
type dotenv struct {
	path       string
	statements []statement
}

// statement is a line, or several within quotes. A comment or a blank line has no name.
type statement struct {
	assignment
	text string
}

// readDotenv leaves it to config.Load to name the faults of a file.
func readDotenv(path string) (*dotenv, error) {
	file := &dotenv{path: path}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return nil, fmt.Errorf("%s is not a plain file of up to 1 MiB: move it, or use --config to set up in another folder", path)
	}
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	var next statement
	for line := range strings.Lines(string(content)) {
		next.text += strings.TrimSuffix(line, "\n") + "\n"
		values, err := godotenv.Unmarshal(strings.NewReplacer(`\$`, `\$`, "$", "\x00").Replace(next.text)) // unexpanded
		if err != nil && strings.HasPrefix(err.Error(), "unterminated") {
			continue
		}
		for name, value := range values {
			if next.name = name; !strings.HasPrefix(value, "# ") { // godotenv reads `A= # note` as a value
				next.value = strings.ReplaceAll(value, "\x00", "$")
			}
		}
		file.statements, next = append(file.statements, next), statement{}
	}
	return file, err
}

// value is empty for one that refers to something else, which only config.Load can work out.
func (d *dotenv) value(name string) string {
	if old := d.find(name); !strings.Contains(old.value, "${") {
		return old.value
	}
	return ""
}

func (d *dotenv) find(name string) statement {
	for _, s := range slices.Backward(d.statements) {
		if s.name == name {
			return s
		}
	}
	return statement{}
}

// mayHold refuses to change a value that is there, unless forced.
func (d *dotenv) mayHold(secrets []assignment, force bool) error {
	for _, secret := range secrets {
		if old := d.find(secret.name); !force && old.value != "" && old.value != secret.value && old.text != secret.line() {
			return fmt.Errorf("%s already gives %s another value: use --force to replace it", d.path, secret.name)
		}
	}
	return nil
}

// with returns the file's text with the secrets set, each in its old place if it had one.
func (d *dotenv) with(secrets []assignment) string {
	statements := slices.Clone(d.statements)
	for _, secret := range secrets {
		if d.value(secret.name) == secret.value {
			continue
		}
		if d.find(secret.name).name == "" {
			statements = append(statements, statement{assignment: secret})
		}
		for i := range statements {
			if statements[i].name == secret.name {
				statements[i].text = secret.line()
			}
		}
	}
	var text strings.Builder
	for _, s := range statements {
		text.WriteString(s.text)
	}
	return text.String()
}
