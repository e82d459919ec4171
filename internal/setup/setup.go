// Package setup is the wizard of `skillgate init`: it asks, checks the answers, and writes a config and a .env.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/confine/atomicfile"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/ops/logging"
	"skillgate/internal/platforms"
)

const checkTimeout = time.Minute

// Answers are those that flags give. An empty one is asked for.
type Answers struct {
	Platform, TelegramToken, TelegramAPIURL                       string
	FeishuAppID, FeishuAppSecret, FeishuAPIURL, FeishuAccountsURL string
	FeishuScan                                                    bool
	FeishuWorkspace, FeishuGroupMessages                          string
	Provider, BaseURL, APIKey, Model, Admin                       string
	Search, SearchKey, SearchURL, Timezone                        string
	Library, LibraryAbout                                         string
	NoCheck, Force                                                bool
}

// Program is what the wizard shares with the other commands.
type Program struct {
	// ConfigPath is empty for the default.
	ConfigPath string
	// Load reads a config as serve does.
	Load func(path string) (*config.Config, error)
	// Report prints the findings of a check.
	Report func([]check.Finding)
}

// wizard is a run of init. It fills in the answers that are missing.
type wizard struct {
	Answers
	*interview
	program Program
	path    string
	dotenv  *dotenvFile
	preset  preset
	// scanned is the id of the app that this run has created.
	scanned string
	// reached is the part being asked about. Flags for later ones are not yet in the config.
	reached stage
}

type stage int

const (
	botStage stage = iota + 1
	modelStage
	adminStage
	searchStage
	libraryStage
	zoneStage
	workspaceStage
)

// Run asks its questions at the terminal, if there is one, and writes nothing until all is well.
func Run(ctx context.Context, answers Answers, program Program) error {
	s := &wizard{Answers: answers, program: program, path: cmp.Or(program.ConfigPath, "skillgate.yaml")}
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
	for _, part := range []topic{
		{botStage, s.askBot, platforms.Probes, []*string{&s.Platform, &s.TelegramToken, &s.FeishuAppID, &s.FeishuAppSecret}},
		{modelStage, s.askModel, modelProbes, []*string{&s.Provider, &s.BaseURL, &s.APIKey, &s.Model}},
		{adminStage, s.askAdmin, nil, []*string{&s.Admin}},
		{searchStage, s.askSearch, func(c *config.Config) []check.Probe { return check.Named("search", app.Probes(ctx, c)) }, []*string{&s.Search, &s.SearchKey, &s.SearchURL}},
		{libraryStage, s.askLibrary, nil, []*string{&s.Library, &s.LibraryAbout}},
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
	s.sayWhatIsNext(program.ConfigPath != "")
	return nil
}

func (s *wizard) mayWriteConfig() error {
	if _, err := os.Lstat(s.path); err == nil && !s.Force {
		return fmt.Errorf("%s exists already: check it with `skillgate doctor`, or replace it with --force", s.path)
	}
	return nil
}

// topic is some questions that are checked together.
type topic struct {
	stage   stage
	ask     func(context.Context) error
	probes  func(*config.Config) []check.Probe
	answers []*string
}

// settle asks a person again until the answers hold. A script gets the error.
func (s *wizard) settle(ctx context.Context, part topic) error {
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

func (s *wizard) check(ctx context.Context, part topic) error {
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
	if s.program.Report(findings); check.AnyFailed(findings) && !justCreated {
		return errors.New("the check failed (--no-check skips it)")
	}
	return nil
}

// tryOut loads the config so far, as serve would. Its secrets are passed through
// this process's environment, so that none is on disk before all is well.
func (s *wizard) tryOut() (*config.Config, error) {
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
	c, err := s.program.Load(draft)
	if err != nil { // the draft's name and lines mean nothing to the user
		place := regexp.MustCompile(`(?m)^.*` + regexp.QuoteMeta(filepath.Base(draft)) + `[:\d]* `)
		return nil, errors.New(place.ReplaceAllString(err.Error(), ""))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the findings say it all
	return c, nil
}

func (s *wizard) write() error {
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

func (s *wizard) sayWhatIsNext(namesConfig bool) {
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
		next[2] += ", with its chat page"
		next = append(next, "console link"+flag+"   # then sign in to that")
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

// modelProbes counts nothing, as there is no store yet.
func modelProbes(c *config.Config) []check.Probe {
	return ops.ModelProbes(c, func(context.Context, agent.Reply) {})
}
