package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/confine/atomicfile"
	"skillgate/internal/logging"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/platforms"
)

type initCommand struct {
	Platform            string `placeholder:"NAME" help:"telegram, feishu, lark, or none for the terminal chat alone."`
	TelegramToken       string `placeholder:"TOKEN" help:"The bot's token (or TELEGRAM_BOT_TOKEN)."`
	TelegramAPIURL      string `name:"telegram-api-url" env:"TELEGRAM_API_URL" placeholder:"URL" help:"Another Bot API server than Telegram's."`
	FeishuAppID         string `placeholder:"ID" help:"The app's id (or FEISHU_APP_ID)."`
	FeishuAppSecret     string `placeholder:"SECRET" help:"The app's secret (or FEISHU_APP_SECRET)."`
	FeishuAPIURL        string `name:"feishu-api-url" env:"FEISHU_API_URL" placeholder:"URL" help:"Another API server than Feishu's or Lark's."`
	FeishuAccountsURL   string `name:"feishu-accounts-url" placeholder:"URL" help:"Another sign-in server than the one that goes with the API server."`
	FeishuScan          bool   `help:"Create the app by scanning a QR code, in place of giving its id and secret."`
	FeishuWorkspace     string `placeholder:"MODE" help:"Tools for documents, tables, calendar and tasks: off, person or bot."`
	FeishuGroupMessages string `placeholder:"yes|no" help:"With a scan, also ask for the sensitive scope that delivers every group message."`
	Provider            string `placeholder:"NAME|URL" help:"openai, azure, anthropic, deepseek, qwen, kimi, glm, gemini, openrouter, mistral, ollama, vllm, llama.cpp, or an API's URL (or OPENAI_BASE_URL)."`
	BaseURL             string `placeholder:"URL" help:"Another address for a named provider. Azure needs it."`
	APIKey              string `placeholder:"KEY" help:"The provider's key (or its usual variable, such as OPENAI_API_KEY or DEEPSEEK_API_KEY)."`
	Model               string `placeholder:"NAME" help:"The model (or OPENAI_MODEL)."`
	Admin               string `placeholder:"ID" help:"The admin's user id, several with commas, or none (or TELEGRAM_ADMINS, FEISHU_ADMINS)."`
	Search              string `placeholder:"NAME" help:"The web search service: searxng, brave, tavily, bocha or none."`
	SearchKey           string `placeholder:"KEY" help:"Its key (or BRAVE_API_KEY, TAVILY_API_KEY, BOCHA_API_KEY)."`
	SearchURL           string `name:"search-url" placeholder:"URL" help:"Its address. SearXNG needs it."`
	Timezone            string `placeholder:"ZONE" help:"The team's time zone, such as Asia/Shanghai (default UTC)."`
	NoCheck             bool   `help:"Do not try the credentials."`
	Force               bool   `help:"Replace an existing config, and other values of the same variables in .env."`
}

// setup is a run of init. The answers go into the command's own fields.
type setup struct {
	initCommand
	*interview
	path   string
	dotenv *dotenvFile
	preset preset
	// scanned is the id of the app that this run has created.
	scanned string
	// reached is the part being asked about. Flags for later ones are not yet in the config.
	reached setupStage
}

type setupStage int

const (
	botStage setupStage = iota + 1
	modelStage
	adminStage
	searchStage
	zoneStage
	workspaceStage
)

func (c initCommand) Run(ctx context.Context, path configFlag) error {
	s := &setup{initCommand: c, path: cmp.Or(string(path), "skillgate.yaml")}
	if err := s.mayWriteConfig(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o755); err != nil {
		return err
	}
	var err error
	if s.dotenv, err = readDotenv(filepath.Join(filepath.Dir(s.path), dotenvName)); err != nil {
		return err
	}
	if _, err := s.tryOut(); err != nil { // no answer mends a broken .env or a folder that is closed
		return err
	}
	s.interview = newInterview(s.dotenv)
	for _, part := range []setupPart{
		{botStage, s.askBot, platforms.Probes, []*string{&s.Platform, &s.TelegramToken, &s.FeishuAppID, &s.FeishuAppSecret}},
		{modelStage, s.askModel, ops.ModelProbes, []*string{&s.Provider, &s.BaseURL, &s.APIKey, &s.Model}},
		{adminStage, s.askAdmin, nil, []*string{&s.Admin}},
		{searchStage, s.askSearch, func(c *config.Config) []check.Probe { return check.Named("search", app.Probes(ctx, c)) }, []*string{&s.Search, &s.SearchKey, &s.SearchURL}},
		{zoneStage, s.askZone, nil, []*string{&s.Timezone}},
		{workspaceStage, s.askWorkspace, nil, []*string{&s.FeishuWorkspace}},
	} {
		if err := s.settle(ctx, part); err != nil {
			return fmt.Errorf("%w; nothing was written%s", err, s.aboutScannedApp())
		}
	}
	if err := s.write(); err != nil {
		return err
	}
	s.sayWhatIsNext(path != "")
	return nil
}

func (s *setup) mayWriteConfig() error {
	if _, err := os.Lstat(s.path); err == nil && !s.Force {
		return fmt.Errorf("%s exists already: check it with `skillgate doctor`, or replace it with --force", s.path)
	}
	return nil
}

// setupPart is some questions that are checked together.
type setupPart struct {
	stage   setupStage
	ask     func(context.Context) error
	probes  func(*config.Config) []check.Probe
	answers []*string
}

// settle asks a person again until the answers hold. A script gets the error.
func (s *setup) settle(ctx context.Context, part setupPart) error {
	for s.reached = part.stage; ; {
		err := part.ask(ctx)
		if err == nil {
			err = s.check(ctx, part)
		}
		if err == nil {
			_, err = s.dotenv.with(s.secrets(), s.Force) // now, rather than after the last question
			return err
		}
		if !s.interactive() || errors.Is(err, errCancelled) {
			return err
		}
		fmt.Printf("%s. Try again, or leave with Ctrl-C.\n", logging.Redact(err.Error()))
		for _, answer := range part.answers {
			*answer = ""
		}
	}
}

func (s *setup) check(ctx context.Context, part setupPart) error {
	c, err := s.tryOut()
	if err != nil || s.NoCheck || part.probes == nil {
		return err
	}
	findings := check.RunAll(ctx, max(checkTimeout, c.LLM.FirstByteTimeout), part.probes(c)...)
	if ctx.Err() != nil {
		return errCancelled
	}
	// A new app may still await review. Failing would lose its secret, or make a second app.
	justCreated := part.stage == botStage && s.scanned != "" && s.scanned == s.FeishuAppID
	if printFindings(findings); check.AnyFailed(findings) && !justCreated {
		return errors.New("the check failed (--no-check skips it)")
	}
	return nil
}

// tryOut loads the config so far, as serve would. Its secrets are passed through
// this process's environment, so that none is on disk before all is well.
func (s *setup) tryOut() (*config.Config, error) {
	draft, err := writeDraft(s.path, s.configText())
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	for _, secret := range s.secrets() {
		if err := os.Setenv(secret.name, secret.value); err != nil {
			return nil, fmt.Errorf("%s: %w", secret.name, err)
		}
	}
	c, err := configFlag(draft).load()
	if err != nil { // the draft's name and lines mean nothing to the user
		place := regexp.MustCompile(`(?m)^.*` + regexp.QuoteMeta(filepath.Base(draft)) + `[:\d]* `)
		return nil, errors.New(place.ReplaceAllString(err.Error(), ""))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the findings say it all
	return c, nil
}

func (s *setup) write() error {
	if err := s.mayWriteConfig(); err != nil {
		return err
	}
	if secrets := s.secrets(); len(secrets) > 0 {
		text, err := s.dotenv.with(secrets, s.Force)
		if err != nil {
			return err
		}
		if err := replaceFile(s.dotenv.path, text, 0o600); err != nil {
			return err
		}
		fmt.Printf("\nWrote %s, which only you can read. Keep it out of version control.", s.dotenv.path)
	}
	text, mode := s.configText(), os.FileMode(0o644)
	if logging.Redact(text) != text { // a password in a URL
		mode = 0o600
	}
	if err := replaceFile(s.path, text, mode); err != nil {
		return err
	}
	fmt.Printf("\nWrote %s.\n", s.path)
	return nil
}

func (s *setup) sayWhatIsNext(namesConfig bool) {
	for _, secret := range s.secrets() {
		if value, set := s.environment[secret.name]; set && value != secret.value {
			fmt.Printf("%s has another value in your environment, which wins over .env: unset it.\n", secret.name)
		}
	}
	if s.Platform != noAnswer && len(s.admins()) == 0 {
		fmt.Printf("Nobody is admitted yet. Start the bot and write to it: it answers with your id. Put that under admins in %s; no restart is needed.\n", s.path)
	}
	if s.section() == "feishu" {
		s.sayWhatFeishuNeeds()
	}
	flag := ""
	if namesConfig {
		flag = " --config '" + strings.ReplaceAll(s.path, "'", `'\''`) + "'"
	}
	next := []string{"doctor" + flag + "   # check everything", "chat" + flag + "     # talk to the agent here", "serve" + flag + "    # start the bot"}
	if s.Platform == noAnswer {
		next = slices.Delete(next, 2, 3)
	}
	fmt.Println("\nNext:\n  skillgate " + strings.Join(next, "\n  skillgate "))
}

// writeDraft writes a new file beside path, and returns its name.
func writeDraft(path, text string) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".skillgate-init")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

// replaceFile writes all of a file or none, and keeps a link to it a link.
func replaceFile(path, text string, mode os.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	if err := atomicfile.ReplaceAt(path, strings.NewReader(text), mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
