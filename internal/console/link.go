package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// ShellOperator stands for whoever runs `skillgate console link`, where a person's id would.
	ShellOperator = "operator"
	// signInPath is the web console's page that a link opens.
	signInPath = "/signin"
)

// mayOperate reports whether a person, such as "tg:42", may use the web console.
func mayOperate(o ops.Operator, person string) bool {
	return person == ShellOperator || slices.Contains(o.Config.Console.Operators, person)
}

// hasConsole reports whether there is a web console to link to. With public_url alone, another node serves it.
func hasConsole(o ops.Operator) bool {
	return o.Config.Console.Listen != "" || o.Config.Console.PublicURL != "" && o.Store.Shared()
}

// Link returns an address that signs a person in to the web console, once.
func Link(ctx context.Context, o ops.Operator, person string) (string, error) {
	if !hasConsole(o) {
		return "", errors.New("the web console is off: set console.listen, such as 127.0.0.1:8081, and restart skillgate serve")
	}
	token, err := queries{o.Store}.issueToken(ctx, linkToken, person, o.Config.Console.LinkLifetime)
	if err != nil {
		return "", err
	}
	err = o.Store.Record(ctx, store.AuditEntry{Actor: person, Action: "link"})
	return addressOf(o.Config).URL() + signInPath + "?" + linkParameter + "=" + token, err
}

// addressFile has the address of a console that serves alone, since that takes any port if its own is in use.
func addressFile(c *config.Config) string { return filepath.Join(c.DataDir, "console_address") }

func addressOf(c *config.Config) config.Console {
	console := c.Console
	if c.Source.ConsoleAlone {
		if address, err := os.ReadFile(addressFile(c)); err == nil {
			console.Listen = string(address)
		}
	}
	return console
}

// welcome prints a link for whoever has started the console alone. It is not for the log, which may be kept.
func (c *Console) welcome(ctx context.Context, address net.Addr) error {
	settings := c.config.Load()
	if err := os.WriteFile(addressFile(settings), []byte(address.String()), 0o600); err != nil {
		return err
	}
	link, err := Link(ctx, c.operator(), ShellOperator)
	if err == nil {
		_, err = fmt.Printf("\nNo chat platform is set up, so talk to the bot in your browser:\n\n    %s\n\n"+
			"The link works once, within %s; `skillgate console link` prints another.\nThe model is %s; OPENAI_MODEL chooses another.\n\n",
			link, phrase.Duration(settings.Console.LinkLifetime), cmp.Or(settings.LLM.Model, "the program's own"))
	}
	return err
}
