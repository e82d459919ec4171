package feishuapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/larksuite/oapi-sdk-go/v3/scene/registration"
)

// Registration asks for a new app, which someone creates by scanning a code.
type Registration struct {
	SignInURL string
	// MayMoveToLark continues on Lark's site for someone who turns out to be there.
	MayMoveToLark bool
	Features      Features
	ShowCode      func(link string, seconds int)
}

// NewApp is a created app, and the open id of its creator.
type NewApp struct {
	ID, Secret, Creator string
	OnLark              bool
}

// RegisterApp waits until the app is created, with the scopes and events that the features need.
func RegisterApp(ctx context.Context, r Registration) (NewApp, error) {
	tenant, user := ScopeNames(r.Features)
	options := &registration.Options{
		Source: "skillgate", Domain: r.SignInURL, CreateOnly: true, AppPreset: &registration.AppPreset{Name: "Skillgate"},
		OnQRCode: func(info *registration.QRCodeInfo) { r.ShowCode(info.URL, info.ExpireIn) },
		Addons: &registration.AppAddons{
			Preset:    new(false), // Feishu's own template has scopes that no feature needs
			Scopes:    registration.AppAddonsScopes{Tenant: tenant, User: user},
			Events:    registration.AppAddonsEvents{Items: registration.AppAddonsEventItems{Tenant: Events()}},
			Callbacks: registration.AppAddonsCallbacks{Items: Callbacks()},
		},
	}
	if !r.MayMoveToLark {
		options.LarkDomain = r.SignInURL
	}
	app, err := registration.RegisterApp(ctx, options)
	if _, declined := errors.AsType[*registration.AccessDeniedError](err); declined {
		return NewApp{}, errors.New("creating the app was declined")
	} else if _, expired := errors.AsType[*registration.ExpiredError](err); expired {
		return NewApp{}, errors.New("the code expired before it was scanned")
	} else if err != nil {
		return NewApp{}, fmt.Errorf("the app could not be created (docs/feishu.md has the manual way): %w", err)
	}
	creator := Value(app.UserInfo)
	return NewApp{ID: app.ClientID, Secret: app.ClientSecret, Creator: creator.OpenID, OnLark: creator.TenantBrand == "lark"}, nil
}
