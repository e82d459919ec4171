package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"skillgate/capabilities/accounts/oauth"
	"skillgate/feature"
	"skillgate/internal/format/openapi"
	"skillgate/internal/ops/check"
	"skillgate/internal/remote"
	"skillgate/internal/text/plaintext"
)

// maxListed is how many tags or problems a finding names.
const maxListed = 12

// checkAPIs calls no operation, and uses nobody's account.
func checkAPIs(ctx context.Context, setup feature.Setup) (findings []check.Finding, probes []check.Probe) {
	sources, err := sourcesOf(setup.Config, setup.Groups, nil, nil)
	if err != nil {
		return []check.Finding{check.Fail("apis", err.Error(), "Correct the config.")}, nil
	}
	for _, s := range sources {
		title := "api " + s.name
		if !s.specIsRemote() {
			findings = append(findings, s.checkSpec(ctx, title, setup.Config.LLM.MaxTools))
		}
		probes = append(probes, check.Probe{Name: title, Run: func(ctx context.Context, title string) (found []check.Finding) {
			if s.specIsRemote() {
				found = append(found, s.checkSpec(ctx, title, setup.Config.LLM.MaxTools))
			}
			return append(found, s.checkServer(ctx, title))
		}})
	}
	return findings, probes
}

func (s *source) checkSpec(ctx context.Context, title string, maxTools int) check.Finding {
	spec, err := s.readSpec(ctx)
	count := len(spec.Operations)
	switch {
	case err != nil:
		return check.Fail(title, "its spec cannot be read: "+err.Error(), "Check "+s.key("spec")+" and operations.")
	case maxTools > 0 && count >= maxTools:
		return check.Fail(title, fmt.Sprintf("it has %d operations, and a chat may have %d tools in all (llm.max_tools)", count, maxTools),
			"List the ids, tags or globs that are needed in "+s.key("operations")+"."+describeTags(spec))
	case len(spec.Problems) > 0:
		return check.Warn(title, fmt.Sprintf("operations on offer: %d; %s", count, firstFew(spec.Problems, "; ")),
			"Compare "+s.key("operations")+" with the spec. A spec in several files must be bundled into one.")
	}
	return check.Pass(title, fmt.Sprint("operations on offer: ", count))
}

// describeTags names the tags that have the most operations.
func describeTags(spec openapi.Spec) string {
	if len(spec.Tags) == 0 {
		return ""
	}
	tags := slices.SortedFunc(maps.Keys(spec.Tags), func(a, b string) int { return cmp.Or(cmp.Compare(spec.Tags[b], spec.Tags[a]), cmp.Compare(a, b)) })
	for i, tag := range tags {
		tags[i] = fmt.Sprintf("%s (%d)", tag, spec.Tags[tag])
	}
	return " Its tags: " + firstFew(tags, ", ") + "."
}

func firstFew(items []string, separator string) string {
	if len(items) > maxListed {
		items = append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return strings.Join(items, separator)
}

// checkServer asks base_url itself for its headers. Any answer shows that it is up.
func (s *source) checkServer(ctx context.Context, title string) check.Finding {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, s.settings.BaseURL, nil)
	var response *http.Response
	if err == nil {
		client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		response, err = client.Do(request)
	}
	if err != nil {
		return check.Fail(title, plaintext.Clip(s.hideInError(err.Error()), remote.MaxError), "Check that the server is up, and "+s.key("base_url")+".")
	}
	defer response.Body.Close()
	signIn := ""
	if s.client != nil {
		_, err = s.client.Token(ctx, "")
		signIn = "; the bot's client gets a token"
	} else if s.settings.OAuth != nil {
		signIn, err = s.protected.SignInHost(ctx, oauth.Challenge{})
		signIn = "; /connect signs in at " + signIn
	}
	if err != nil {
		return check.Fail(title, "it is up, but signing in fails: "+err.Error(), "Check "+s.key("oauth")+".")
	}
	return check.Pass(title, "it is up"+signIn)
}
