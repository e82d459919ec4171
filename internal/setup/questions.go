package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// noAnswer declines a question.
const noAnswer = "none"

var errCancelled = errors.New("cancelled")

func (s *wizard) askBot(ctx context.Context) error {
	const platforms = "telegram, feishu, lark or none"
	if err := s.ask(ctx, &s.Platform, question{text: "Platform (" + platforms + ")", flag: "platform", suggested: "telegram"}); err != nil {
		return err
	}
	switch s.Platform = strings.ToLower(s.Platform); s.Platform {
	case "telegram":
		return s.ask(ctx, &s.TelegramToken, question{
			text: "Bot token", flag: "telegram-token", variable: "TELEGRAM_BOT_TOKEN", secret: true,
			help: "Send /newbot to @BotFather to get a token.",
		})
	case "feishu", "lark":
		return s.askFeishuApp(ctx)
	case noAnswer:
		return nil
	}
	return errors.New("the platform must be " + platforms)
}

func (s *wizard) askModel(ctx context.Context) error {
	var names []string
	for _, p := range presets() {
		names = append(names, p.name)
	}
	choices := strings.Join(names, ", ") + ", or the URL of any OpenAI-compatible API"
	s.Provider = cmp.Or(s.Provider, s.BaseURL)
	if err := s.ask(ctx, &s.Provider, question{
		text: "Provider", flag: "provider", variable: "OPENAI_BASE_URL", suggested: "openai", help: "Providers: " + choices + ".",
	}); err != nil {
		return err
	}
	i := slices.Index(names, strings.ToLower(s.Provider))
	switch {
	case i >= 0:
		s.preset = presets()[i]
	case strings.Contains(s.Provider, "://"):
		s.preset = preset{baseURL: s.Provider, variable: openAIVariable}
	default:
		return errors.New("the provider must be " + choices)
	}
	s.BaseURL = cmp.Or(s.BaseURL, s.preset.baseURL)
	err := s.ask(ctx, &s.BaseURL, question{text: "Address, such as https://NAME.openai.azure.com/openai/v1", flag: "base-url"})
	if err == nil && s.preset.variable != "" {
		err = s.ask(ctx, &s.APIKey, question{text: "API key", flag: "api-key", variable: s.preset.variable, secret: true, optional: i < 0})
	}
	if err != nil {
		return err
	}
	return s.ask(ctx, &s.Model, question{text: "Model", flag: "model", variable: "OPENAI_MODEL", suggested: s.preset.model})
}

func (s *wizard) askAdmin(ctx context.Context) error {
	if s.Platform == noAnswer {
		return nil
	}
	return s.ask(ctx, &s.Admin, question{
		text: "Your user id, as the admin", flag: "admin", variable: strings.ToUpper(s.section()) + "_ADMINS", suggested: noAnswer,
		help: "If you do not know your id, answer none: once the bot runs, it tells any stranger who writes to it their id.",
	})
}

func (s *wizard) askZone(ctx context.Context) error {
	link, _ := os.Readlink("/etc/localtime")
	_, machineZone, _ := strings.Cut(link, "zoneinfo/")
	return s.ask(ctx, &s.Timezone, question{
		text: "Your team's time zone, such as Asia/Shanghai", flag: "timezone", suggested: cmp.Or(machineZone, "UTC"), optional: true,
	})
}

type question struct {
	text, help string
	// flag answers it. Without that, variable does, which a person may still overrule.
	flag, variable string
	// suggested is the default at a terminal. A script does not get it.
	suggested        string
	secret, optional bool
}

// interview gets answers from flags, variables, and a person if there is one.
type interview struct {
	// environment holds the variables from before the wizard set any.
	environment map[string]string
	dotenv      *dotenvFile
	terminal    *term.Terminal
}

func newInterview(file *dotenvFile) *interview {
	in := &interview{environment: map[string]string{}, dotenv: file}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		in.environment[name] = value
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		in.terminal = term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stderr}, "")
	}
	return in
}

func (in *interview) interactive() bool { return in.terminal != nil }

// ask fills in an answer, unless a flag has.
func (in *interview) ask(ctx context.Context, answer *string, q question) (err error) {
	known := strings.TrimSpace(cmp.Or(in.environment[q.variable], in.dotenv.value(q.variable)))
	if *answer = strings.TrimSpace(*answer); *answer == "" && in.interactive() {
		*answer, err = in.askPerson(ctx, q, known)
	}
	switch *answer = cmp.Or(*answer, known); {
	case err != nil:
		return err
	case strings.ContainsRune(*answer, utf8.RuneError):
		return fmt.Errorf("--%s is not UTF-8 text", q.flag)
	case *answer != "" || q.optional:
		return nil
	}
	advice := "pass --" + q.flag
	if q.variable != "" {
		advice += " or set " + q.variable
	}
	if q.help != "" {
		advice += " (" + strings.TrimSuffix(q.help, ".") + ")"
	}
	return errors.New("there is no terminal to ask in: " + advice)
}

func (in *interview) askPerson(ctx context.Context, q question, known string) (answer string, err error) {
	prompt, fallback := q.text, cmp.Or(known, q.suggested)
	switch {
	case q.secret && known != "":
		prompt += " (hidden; Enter takes " + q.variable + ")"
	case q.secret && q.optional:
		prompt += " (hidden; Enter if it needs none)"
	case q.secret:
		prompt += " (hidden)"
	case fallback != "":
		prompt += " [" + fallback + "]"
	}
	if q.help != "" {
		fmt.Fprintln(os.Stderr, "\n"+q.help)
	}
	for again := true; again; again = answer == "" && err == nil && !q.optional {
		answer, err = in.readLine(ctx, prompt+": ", q.secret)
		answer = cmp.Or(strings.TrimSpace(answer), fallback)
	}
	return answer, err
}

func (in *interview) readLine(ctx context.Context, prompt string, hidden bool) (string, error) {
	fd := int(os.Stdin.Fd())
	former, err := term.MakeRaw(fd)
	if err != nil {
		return "", errors.Join(errCancelled, err)
	}
	defer func() { _ = term.Restore(fd, former) }() // it fails only if the terminal is gone
	if columns, rows, _ := term.GetSize(fd); columns > 0 {
		_ = in.terminal.SetSize(columns, rows) // there is no line to draw anew
	}
	read := in.terminal.ReadLine
	if in.terminal.SetPrompt(prompt); hidden {
		read = func() (string, error) { return in.terminal.ReadPassword(prompt) }
	}
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := read(); err == nil {
			lines <- line
		}
	}()
	select {
	case line, ok := <-lines:
		if ok {
			return line, nil
		}
	case <-ctx.Done():
	}
	fmt.Fprint(os.Stderr, "\r\n")
	return "", errCancelled
}
