// Package e2e tests the real binary, through the real SDKs, against the loopback fakes.
package e2e

import (
	"testing"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
)

func TestMain(m *testing.M) {
	fakemcp.RunIfChild() // this test binary is also the MCP server that a bot starts
	bottest.Main(m)
}
