package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/ops"
	"skillgate/internal/ops/build"
	"skillgate/internal/ops/logging"
	"skillgate/internal/pace"
	"skillgate/internal/store"
)

// thisNode returns a function that describes this process as it is at the time.
func thisNode(serving func() *bots.Runtime) func() store.Node {
	host, _ := os.Hostname() // without it, the process id is name enough
	name, started := fmt.Sprintf("%s/%d", host, os.Getpid()), time.Now()
	return func() store.Node {
		runtime := serving()
		node := store.Node{Name: name, Version: build.Version(), StartedAt: started, SeenAt: time.Now(), Platforms: map[agent.Platform]string{}}
		node.FailingProviders = runtime.FailingProviders()
		for platform, problem := range runtime.Readiness() {
			if node.Platforms[platform] = ""; problem != nil {
				node.Platforms[platform] = logging.Redact(problem.Error())
			}
		}
		return node
	}
}

// reportNode keeps this process in the list that any node's console shows, until ctx ends.
func (a *App) reportNode(ctx context.Context, node func() store.Node) {
	// The first report is made at once, so that another node with a copy of the folders sees that the originals are in use. By the
	// second, the platforms are up.
	waits := []time.Duration{0, time.Second, ops.NodeReportEvery}
	for reports := 0; pace.Sleep(ctx, waits[min(reports, 2)]); reports++ {
		if err := a.store.ReportNode(ctx, node()); err != nil {
			slog.Debug("the node's report was not stored", "error", err)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = a.store.ForgetNode(ctx, node().Name) // else it is shown as silent for a while
}
