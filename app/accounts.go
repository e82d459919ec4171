package app

import (
	"net/http"

	"skillgate/capabilities/accounts"
)

// accountServices lists what people sign in to. A new kind is one more entry here.
func (a *App) accountServices() []accounts.Service {
	return append(a.servers.Services(), a.workspace.Services()...)
}

// mountCallback serves the page that a browser comes back to after a sign-in.
func (a *App) mountCallback(routes *http.ServeMux) {
	routes.Handle("GET "+accounts.CallbackPath, a.accounts)
	routes.Handle("POST "+accounts.CallbackPath, a.accounts)
}
