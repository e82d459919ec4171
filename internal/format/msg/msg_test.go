package msg

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/mail"
)

func TestAMessageHasItsCodePageItsPackedBodyAndTheFilesOfAForwardedOne(t *testing.T) {
	type streams = map[string]compound.Bytes
	type storages = map[string]*compound.Storage
	inChinese := append(make([]byte, topHeader), "\x03\x00\xf1\x3f\x00\x00\x00\x00\x04\x08\x00\x00\x00\x00\x00\x00"...)
	forwarded := &compound.Storage{Streams: streams{propertyStream: {}}, Storages: storages{
		"__attach_version1.0_#0": {Streams: streams{"__substg1.0_3707001e": []byte("\xd6\xd0.csv"), "__substg1.0_37010102": []byte("1,2")}},
	}}
	message, err := Read(&compound.Storage{
		Streams: streams{
			propertyStream: inChinese, "__substg1.0_0037001e": []byte("\xd6\xd0\xce\xc4\x00"),
			// The first example of [MS-OXRTFCP].
			"__substg1.0_10090102": []byte("\x2d\x00\x00\x00\x2b\x00\x00\x00LZFu\xf1\xc5\xc7\xa7\x03\x00\x0a\x00rcpg125\x42\x32\x0a\xf3 hel\x09\x00 bw\x05\xb0ld}\x0a\x80\x0f\xa0"),
		},
		Storages: storages{"__attach_version1.0_#0": {Storages: storages{"__substg1.0_3701000d": forwarded}}},
	})
	require.NoError(t, err)
	assert.Equal(t, []mail.Header{{Name: "Subject", Value: "中文"}}, message.Headers)
	assert.Equal(t, []mail.Attachment{
		{Name: "body.rtf", Content: []byte(`{\rtf1\ansi\ansicpg1252\pard hello world}` + "\r\n")}, {Name: "中.csv", Content: []byte("1,2")},
	}, message.Files())
}
