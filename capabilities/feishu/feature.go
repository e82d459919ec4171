package feishu

import (
	"skillgate/capabilities/accounts"
	"skillgate/feature"
	"skillgate/internal/platforms/feishuapi"
)

// Feature is Feishu's documents, tables, calendar and tasks, if feishu.workspace is on.
func Feature(signIns *accounts.Manager) feature.Feature {
	return feature.Feature{Name: "feishu workspace", Open: func(host *feature.Host) (feature.Parts, error) {
		c := host.Config.Feishu
		if !c.UsesWorkspace() {
			return feature.Parts{}, nil
		}
		options := workspaceOptions{
			AppID: c.AppID, AppSecret: c.AppSecret, APIURL: c.APIURL, AccountsURL: c.SignInURL(), Sandbox: host.Sandbox, Zone: host.Config.Location(),
		}
		if c.Workspace == feishuapi.AsPerson {
			options.Accounts = signIns
		}
		workspace := newWorkspace(options)
		signIns.Offer("feishu workspace", workspace.services())
		return feature.Parts{Groups: workspace.groups()}, nil
	}}
}
