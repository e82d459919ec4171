package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skip2/go-qrcode"
	"golang.org/x/term"

	"skillgate/config"
	"skillgate/internal/platforms/feishuapi"
)

const (
	feishuAPIURL = "https://open.feishu.cn"
	// scanAnswer, in place of an app's id, creates an app.
	scanAnswer   = "scan"
	workspaceOff = "off"
)

func (s *wizard) askFeishuApp(ctx context.Context) error {
	if s.FeishuScan && s.FeishuAppID+s.FeishuAppSecret != "" {
		return errors.New("--feishu-scan creates an app, so it does not go with --feishu-app-id or --feishu-app-secret")
	} else if s.FeishuScan {
		s.FeishuScan, s.FeishuAppID = false, scanAnswer // a second try asks first
	}
	if err := s.ask(ctx, &s.FeishuAppID, question{
		text: "App ID, or scan", flag: "feishu-app-id", variable: "FEISHU_APP_ID", suggested: scanAnswer,
		help: "Answer scan, or pass --feishu-scan, to create the app by a QR code. For an app that you have, open its Credentials page in the developer console.",
	}); err != nil {
		return err
	}
	if strings.EqualFold(s.FeishuAppID, scanAnswer) {
		return s.createFeishuApp(ctx)
	}
	if err := s.ask(ctx, &s.FeishuAppSecret, question{text: "App Secret", flag: "feishu-app-secret", variable: "FEISHU_APP_SECRET", secret: true}); err != nil {
		return err
	}
	if s.FeishuWorkspace == "" { // it is asked last
		return nil
	}
	return s.askWorkspace(ctx)
}

// askWorkspace is optional, so a script that does not mention it gets none.
func (s *wizard) askWorkspace(ctx context.Context) error {
	if s.section() != "feishu" {
		return nil
	}
	return s.choose(ctx, &s.FeishuWorkspace, question{
		text: "Documents, tables, calendar and tasks", flag: "feishu-workspace",
		help: "person: each speaker signs in once, and the bot acts with their rights. bot: it acts as the app, for admins.",
	}, workspaceOff, feishuapi.AsPerson, feishuapi.AsBot)
}

// choose asks for one of some words. The first is the answer if none is given.
func (s *wizard) choose(ctx context.Context, answer *string, q question, choices ...string) error {
	listed := strings.Join(choices, ", ")
	q.text, q.suggested, q.optional = q.text+" ("+listed+")", choices[0], true
	err := s.ask(ctx, answer, q)
	if *answer = cmp.Or(strings.ToLower(*answer), choices[0]); err == nil && !slices.Contains(choices, *answer) {
		*answer = ""
		return fmt.Errorf("--%s must be one of %s", q.flag, listed)
	}
	return err
}

func (s *wizard) feishuFeatures() feishuapi.Features {
	return feishuapi.Features{Workspace: s.FeishuWorkspace, GroupMessages: s.FeishuGroupMessages == "yes"}
}

// createFeishuApp lets the person create the app on Feishu's page, where the scopes of the chosen features are filled in.
func (s *wizard) createFeishuApp(ctx context.Context) error {
	if _, err := s.dotenv.with([]assignment{{"FEISHU_APP_SECRET", "new"}}, s.Force); err != nil { // now, before an app is made in vain
		return err
	}
	if err := s.askWorkspace(ctx); err != nil {
		return err
	}
	if err := s.choose(ctx, &s.FeishuGroupMessages, question{
		text: "Receive every group message", flag: "feishu-group-messages",
		help: "Without this, the bot sees only the group messages that mention it, and cannot read a quoted one. Your organisation may have to approve it.",
	}, "no", "yes"); err != nil {
		return err
	}
	app, err := feishuapi.RegisterApp(ctx, s.registration())
	if ctx.Err() != nil {
		return errCancelled
	} else if err != nil {
		return err
	}
	s.FeishuAppID, s.FeishuAppSecret, s.scanned = app.ID, app.Secret, app.ID
	fmt.Printf("Created the app %s.\n", app.ID)
	if app.OnLark {
		s.Platform = "lark"
	}
	if app.Creator != "" && s.Admin == "" {
		s.Admin = app.Creator
		fmt.Printf("You, %s, will be its admin.\n", s.Admin)
	}
	return nil
}

func (s *wizard) registration() feishuapi.Registration {
	site := config.Feishu{APIURL: cmp.Or(s.FeishuAPIURL, feishuAPIURL), AccountsURL: s.FeishuAccountsURL}
	if s.Platform == "lark" {
		site.APIURL = cmp.Or(s.FeishuAPIURL, larkAPIURL)
	}
	return feishuapi.Registration{
		SignInURL: site.SignInURL(), MayMoveToLark: s.FeishuAPIURL+s.FeishuAccountsURL == "", Features: s.feishuFeatures(), ShowCode: showQRCode,
	}
}

func showQRCode(link string, seconds int) {
	if code, err := qrcode.New(link, qrcode.Low); err == nil {
		for line := range strings.Lines(code.ToSmallString(false)) {
			if term.IsTerminal(int(os.Stdout.Fd())) { // white on black, whatever the terminal's colours
				line = "\x1b[97;40m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
			}
			fmt.Print(line)
		}
	}
	fmt.Printf("Scan the code with Feishu or Lark within %d minutes. If it does not fit the window, open this link:\n\n%s\n\n", max(seconds/60, 1), link)
}

// aboutScannedApp completes the message of a run that fails after it has created an app.
func (s *wizard) aboutScannedApp() string {
	if s.scanned == "" {
		return ""
	}
	return ". The app exists: next time pass --feishu-app-id " + s.scanned + ", and the secret from its Credentials page in the developer console"
}

func (s *wizard) workspaceLines() (lines []string) {
	if s.section() != "feishu" {
		return nil
	}
	if s.FeishuAccountsURL != "" {
		lines = append(lines, "accounts_url: "+yamlText(s.FeishuAccountsURL))
	}
	return append(lines, "workspace: "+yamlText(cmp.Or(s.FeishuWorkspace, workspaceOff))+"   # documents, tables, calendar and tasks: off, person or bot")
}

func (s *wizard) sayWhatFeishuNeeds() {
	if s.scanned == s.FeishuAppID {
		fmt.Println("If your organisation reviews apps, the bot works once that is done; `skillgate doctor` names the scopes that are still missing.")
		return
	}
	fmt.Printf("Add the scopes that `skillgate doctor` names. While the bot runs, choose the long connection in the developer console, add %s, and publish a version.\n",
		strings.Join(append(feishuapi.Events(), feishuapi.Callbacks()...), ", "))
}
