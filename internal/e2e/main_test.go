// Package e2e tests the real binary, through the real SDKs, against the loopback fakes.
package e2e

import (
	"testing"

	"skillgate/internal/bottest"
)

func TestMain(m *testing.M) { bottest.Main(m) }
