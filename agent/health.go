package agent

import "time"

// ProviderHealth is how the latest request to a provider went. Its JSON is a stored format.
type ProviderHealth struct {
	Host  string    `json:"host"`
	Model string    `json:"model"`
	At    time.Time `json:"at"`
	// Problem is empty if the provider answered. It holds no secret.
	Problem string `json:"problem,omitempty"`
}

// HealthReporter is a client of providers that remembers how each has fared.
type HealthReporter interface {
	// Health leaves out the providers that have not been asked yet.
	Health() []ProviderHealth
}
