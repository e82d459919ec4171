package media

import (
	"context"

	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/sound"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// Feature is transcribing recordings and making pictures. It is off until transcription or images has a model.
func Feature() feature.Feature {
	return feature.Feature{
		Name: "media",
		Jobs: []child.Servable{picture.Job},
		Check: func(ctx context.Context, setup feature.Setup) ([]check.Finding, []check.Probe) {
			return checkTranscription(ctx, setup.Config), nil
		},
		Open: func(host *feature.Host) (feature.Parts, error) {
			decoder, _ := sound.Find(ops.PrivatePaths(host.Config), host.Config.Files.MaxFileBytes) // doctor says why there is none
			return feature.Parts{GroupsOff: []string{groupName}, Configure: func(c *config.Config, _ []capabilities.Group) ([]capabilities.Group, error) {
				return groups(&tools{host: host, config: c, decoder: decoder})
			}}, nil
		},
	}
}

// checkTranscription contacts no provider, since every request to one costs money.
func checkTranscription(ctx context.Context, c *config.Config) (findings []check.Finding) {
	const name = "long recordings"
	if c.Transcription.Model == "" {
		return nil
	}
	if err := checkPriced(c); err != nil {
		findings = append(findings, check.Warn("transcription", err.Error(), "Set it, to {input: 0, output: 0} if it is free."))
	}
	decoder, err := sound.Find(ops.PrivatePaths(c), c.Files.MaxFileBytes)
	if err != nil {
		return append(findings, check.Skip(name, "only "+providerLimits+" can be transcribed: "+err.Error()))
	}
	version, err := decoder.Version(ctx)
	if err != nil {
		return append(findings, check.Skip(name, "off: "+err.Error()+"; docs/shell.md says what the sandbox needs"))
	}
	return append(findings, check.Pass(name, version))
}
