package config

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.
)

// rule checks a text and returns it in its usual form. Its error completes a
// sentence about the key, and does not repeat the text.
type rule func(text string) (string, error)

// rules returns the rules by the names that tags use.
func rules(env *environment) map[string]rule {
	const whereFrom = ", not an @name; the bot tells strangers their id when they write to it"
	return map[string]rule{
		"line":           match(`\P{Cc}*`, "must be one line"),
		"word":           match(`[^\s\p{C}“”‘’]*`, "must have no spaces, curly quotes or hidden characters"),
		"name":           match(`[\w-]+`, "must be made of ASCII letters, digits, _ and -"),
		"server":         match(`[A-Za-z][\w-]{0,31}`, "must be an ASCII letter and then at most 31 letters, digits, _ or -"),
		"variable":       match(`[A-Za-z_]\w*`, "must be a variable's name, as in API_KEY: value"),
		"header":         match(`[\w.-]+`, "must be a header's name, as in X-Title: value"),
		"bot_token":      match(`[\w:-]+`, "must be the token exactly as BotFather gave it, such as 123456:ABC-def"),
		"webhook_secret": match(`[\w-]{1,256}`, "must be at most 256 ASCII letters, digits, _ or -"),
		"telegram_id":    match(`\*|-?[1-9]\d*|members:-[1-9]\d*`, `must hold "*" or numeric ids such as 42 or -100123, or "members:-100123"`+whereFrom),
		"telegram_user":  match(`[1-9]\d*`, "must hold numeric ids of people, such as 42"+whereFrom),
		"feishu_id":      match(`\*|[\w-]+|members:oc_[\w-]+`, `must hold "*" or ids such as ou_abc or oc_abc, or "members:oc_abc"`+whereFrom),
		"feishu_user":    match(`[\w-]+`, "must hold open ids of people, such as ou_abc"+whereFrom),
		"person":         match(`[a-z][\w-]*:[^\s:@][^\s:]*`, "must hold people as a platform and an id with one colon, such as tg:42 or feishu:ou_abc; /id tells the id"),
		"operator":       match(`operator|[a-z][\w-]*:[^\s:@][^\s:]*`, "must hold the word operator, or people of console.operators, such as tg:42"),
		"who":            checkWho,
		"glob":           checkGlob,
		"skill_glob":     checkSkillGlob,
		"timezone":       checkTimezone,
		"host":           checkHost,
		"destination":    checkDestination,
		"listen":         checkListen,
		"path":           env.absolute,
		"command":        env.command,
		"url":            env.address("http", "https"),
		"proxy":          env.address("http", "https", "socks5", "socks5h"),
		"postgres":       env.address("postgres", "postgresql"),
		"path_or_url": func(text string) (string, error) {
			if strings.Contains(text, "://") {
				return env.address("http", "https")(text)
			}
			return env.absolute(text)
		},
		"base_url": func(text string) (string, error) {
			return env.address("http", "https")(strings.TrimRight(text, "/"))
		},
	}
}

func match(pattern, complaint string) rule {
	var compiled *regexp.Regexp
	return func(text string) (string, error) {
		if compiled == nil {
			compiled = regexp.MustCompile(`^(?:` + pattern + `)$`)
		}
		if !compiled.MatchString(text) {
			return "", errors.New(complaint)
		}
		return text, nil
	}
}

func checkWho(text string) (string, error) {
	if word := strings.ToLower(text); word == "everyone" || word == "admins" {
		return word, nil
	}
	return match(`[1-9]\d*|o[un]_[\w-]+`, "must be everyone, admins, or user ids such as 42 or ou_abc, not an @name")(text)
}

func checkGlob(text string) (string, error) {
	if _, err := path.Match(text, ""); err != nil || !strings.Contains(text, "::") && !strings.Contains(text, "*") {
		return "", errors.New(`must hold session ids or globs of them, such as "tg::-100123" or "feishu::*"`)
	}
	return text, nil
}

func checkSkillGlob(text string) (string, error) {
	if _, err := path.Match(text, ""); err != nil {
		return "", errors.New(`must hold skill ids or globs of them, such as cap_files or "sales-*"`)
	}
	return text, nil
}

func checkTimezone(text string) (string, error) {
	if strings.EqualFold(text, "UTC") {
		return "UTC", nil
	}
	if _, err := time.LoadLocation(text); err != nil {
		return "", errors.New("must be an IANA time zone with its capitals, such as Asia/Shanghai")
	}
	return text, nil
}

func checkHost(text string) (string, error) {
	_, notAddress := netip.ParseAddr(text)
	_, notRange := netip.ParsePrefix(text)
	if notAddress == nil || notRange == nil {
		return text, nil
	}
	return match(`([\w-]+\.)*[a-z][\w-]*\.?`, "must hold IP addresses, CIDR ranges or host names, without scheme or port")(strings.ToLower(text))
}

func checkListen(text string) (string, error) {
	_, port, _ := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New(`must be host:port, such as 127.0.0.1:8080, or ":8080" for every interface`)
	}
	return text, nil
}

// address is the rule for a URL. It notes the credentials in one as secrets.
func (e *environment) address(schemes ...string) rule {
	return func(text string) (string, error) {
		parsed, err := url.Parse(text)
		// Only PostgreSQL can do without a host: it has a local socket.
		if err != nil || !slices.Contains(schemes, parsed.Scheme) || !strings.Contains(text, "://") ||
			parsed.Hostname() == "" && schemes[0] != "postgres" {
			return "", errors.New("must be a URL that starts with " + strings.Join(schemes, ":// or ") + "://, with any signs in a password percent-encoded")
		}
		e.noteCredentials(parsed)
		return text, nil
	}
}

// absolute resolves a path against the config's folder, and ~ to the home folder.
func (e *environment) absolute(name string) (string, error) {
	if name == "~" || strings.HasPrefix(name, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, name[1:]), err
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name), nil
	}
	return filepath.Join(e.dir, name), nil
}

// command resolves a program's path, and leaves a bare name to be found in PATH.
func (e *environment) command(text string) (string, error) {
	first, _, spaced := strings.Cut(text, " ")
	switch {
	case strings.Contains(first, "/"):
		return e.absolute(text)
	case spaced:
		return "", errors.New("must be the program alone; list its arguments under args")
	}
	return text, nil
}
