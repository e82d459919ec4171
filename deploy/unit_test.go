// Package deploy holds what an operator installs, and the tests of it.
package deploy

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDropInLiftsEachSettingThatStopsBubblewrap(t *testing.T) {
	last := map[string]string{}
	for _, name := range []string{"skillgate.service", "skillgate-shell.conf"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			last[key] = value
		}
	}
	// DynamicUser implies RestrictSUIDSGID, which refuses openat2. The others cover a part of /proc.
	for _, key := range []string{"RestrictSUIDSGID", "DynamicUser", "ProtectHostname", "ProtectKernelLogs", "ProtectKernelTunables"} {
		assert.Contains(t, []string{"", "no"}, last[key], key)
	}
}
