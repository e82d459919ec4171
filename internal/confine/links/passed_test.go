package links

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAToolThatMayRequestItsArgumentsIsPassedLooseAddressesToo(t *testing.T) {
	for value, hosts := range map[string][]string{
		"https:/other.example/data":    {"other.example"},
		`https:\\other.example/data`:   {"other.example"},
		"HTTP:other.example":           {"other.example"},
		"data@other.example/page":      {"other.example"},
		"data.other.co.za":             {"data.other.co.za"},
		"ann@example.org":              nil,
		"why does https: fail in a.go": nil,
		"src/os.path.join":             nil,
	} {
		arguments, err := json.Marshal(map[string]string{"text": value})
		require.NoError(t, err)
		assert.Equal(t, hosts, Hosts(Passed(arguments, true)), value)
	}
}
