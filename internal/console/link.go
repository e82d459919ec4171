package console

import (
	"context"
	"errors"
	"slices"

	"skillgate/internal/ops"
	"skillgate/internal/store"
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
	token, err := queries{o.Store}.IssueToken(ctx, LinkToken, person, o.Config.Console.LinkLifetime)
	if err != nil {
		return "", err
	}
	err = o.Store.Record(ctx, store.AuditEntry{Actor: person, Action: "link"})
	return o.Config.Console.URL() + signInPath + "?" + LinkParameter + "=" + token, err
}
