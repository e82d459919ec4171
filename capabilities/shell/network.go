package shell

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/confine/egress"
	"skillgate/internal/confine/jail"
	"skillgate/internal/platforms/known"
	"skillgate/internal/text/phrase"
)

// certificates is the path at which most programs look for trusted certificates.
const certificates = "/etc/ssl/certs/ca-certificates.crt"

// connect gives a command its proxy, and the placeholders of the secrets that it may use.
func (t *tool) connect(ctx context.Context, caller agent.Caller, active []skills.Skill, command *jail.Command) (*egress.Proxy, error) {
	secrets, withheld := t.offeredSecrets(caller, active)
	proxy, err := egress.New(egress.Options{
		Guard: t.Guard, Hosts: t.Hosts, Secrets: secrets, Withheld: withheld, Mask: t.mask,
		Audit: func(event egress.Event) error { return t.audit(ctx, caller, event) },
	})
	if err != nil {
		return nil, err
	}
	command.Proxy, command.Files = proxy.Serve, map[string][]byte{certificates: proxy.Certificate()}
	command.Env = append(command.Env, "NODE_USE_ENV_PROXY=1", "GIT_TERMINAL_PROMPT=0")
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		command.Env = append(command.Env, name+"=http://"+jail.ProxyAddress)
	}
	listed := slices.Clone(t.Hosts)
	for _, secret := range t.Secrets {
		listed = append(listed, secret.Hosts...)
	}
	unproxied := strings.Join(egress.Unproxied(listed), ",")
	command.Env = append(command.Env, "no_proxy="+unproxied, "NO_PROXY="+unproxied)
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"} {
		command.Env = append(command.Env, name+"="+certificates)
	}
	for _, secret := range secrets {
		command.Env = append(command.Env, secret.Name+"="+secret.Placeholder())
	}
	return proxy, nil
}

// offeredSecrets withholds all from a group that the operator has not named, since
// any member can write the files that a command reads.
func (t *tool) offeredSecrets(caller agent.Caller, active []skills.Skill) (offered []egress.Secret, withheld []egress.Withheld) {
	trusted := isPrivate(caller) || t.Gate.NamesChat(groupName, caller.ChatSession())
	for _, secret := range t.Secrets {
		withhold := func(condition string) {
			withheld = append(withheld, egress.Withheld{
				Hosts: secret.Hosts, Reason: fmt.Errorf("it is reached with the secret %s, which is offered only %s", secret.Name, condition),
			})
		}
		switch {
		case !trusted:
			withhold("in private chats, and in those that the operator names in access.cap_shell.sessions")
		case len(secret.Skills) > 0 && !slices.ContainsFunc(active, func(s skills.Skill) bool { return slices.Contains(secret.Skills, s.ID) }):
			withhold("while the skill " + strings.Join(secret.Skills, " or ") + " is active")
		default:
			offered = append(offered, secret.Secret)
		}
	}
	return offered, withheld
}

// isPrivate goes by the session's id where that tells, so that it also holds for the operator.
func isPrivate(caller agent.Caller) bool {
	switch chat, _ := caller.Session.Chat(); caller.Session.Platform() {
	case known.Hook:
		return false
	case known.Terminal:
		return true
	case known.Telegram:
		return !strings.HasPrefix(chat, "-")
	}
	return caller.OneToOne
}

func (t *tool) audit(ctx context.Context, caller agent.Caller, event egress.Event) error {
	action, detail := agent.ActionConnect, agent.Wording{}
	if event.Refusal != "" {
		action, detail.En = agent.ActionRefuse, event.Refusal
	} else if event.Secret != "" {
		detail = phrase.Phrase{En: "with the secret %s", Zh: "使用了密钥 %s"}.With(event.Secret)
	}
	err := t.Auditor.Audit(ctx, caller, action, event.Host, detail)
	if err != nil && ctx.Err() == nil {
		slog.Error("a command's connection could not be audited", "session", caller.Session, "error", err)
	}
	return err
}
