package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/jailtest"
)

// mediaHome has a provider of both kinds, and keeps the files of cli::a in files/.
func mediaHome(t *testing.T, sections string, answer func(fakemodel.Request) fakemodel.Reply) (*bottest.Home, *fakemodel.Server) {
	provider := fakemodel.StartWith(fakemodel.Options{APIKey: bottest.APIKey}, answer)
	t.Cleanup(func() {
		assert.Empty(t, provider.Violations())
		provider.Close()
	})
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", fmt.Sprintf("llm: {base_url: %q, api_key: %s, model: chat, retries: 0, price: {input: 0, output: 0}}\nfiles: {dir: files}\n%s",
		provider.URL, bottest.APIKey, sections))
	return home, provider
}

func mediaCall(home *bottest.Home, tool, arguments string) string {
	return home.Run("cap", "call", tool, arguments, "--session", "cli::a").Stdout
}

func record(t *testing.T, home *bottest.Home, name string, arguments ...string) {
	require.NoError(t, os.MkdirAll(filepath.Join(home.Dir, "files"), 0o755))
	output, err := exec.Command("ffmpeg", append(append([]string{"-v", "error", "-f", "lavfi", "-i"}, arguments...), filepath.Join(home.Dir, "files", name))...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// anHour never repeats itself, since a part that has been heard is not sent again.
var anHour = []string{"anoisesrc=r=1000:d=3600:seed=1:n=60000", "-c:a", "pcm_u8"}

func TestAnHourOfSoundIsCutByFfmpegAndGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	jailtest.RequirePrograms(t, "ffmpeg")
	var asked, samples atomic.Int64
	home, _ := mediaHome(t, "transcription: {model: ears, price: {input: 6, output: 0}}", func(r fakemodel.Request) fakemodel.Reply {
		n := asked.Add(1)
		if n == 3 {
			return fakemodel.Error(503, "busy", "the provider's own words")
		}
		samples.Add(int64(len(r.Audio.Content)-44) / 2)
		return fakemodel.Text(fmt.Sprint("part\n", n))
	})
	record(t, home, "meeting.mkv", anHour...)

	assert.Regexp(t, `it stopped at 00:(09|10):\d\d, and a later call goes on`, mediaCall(home, "media_transcribe", `{"path":"meeting.mkv"}`))
	assert.NoFileExists(t, filepath.Join(home.Dir, "files/meeting.mkv.txt"))
	var result struct{ Path, Duration, Text string }
	require.NoError(t, json.Unmarshal([]byte(mediaCall(home, "media_transcribe", `{"path":"meeting.mkv"}`)), &result))
	assert.Equal(t, "01:00:00", result.Duration)
	assert.Regexp(t, `^\[00:00:00\] part 1\n\[00:0[45]:\d\d\] part 2\n\[00:(09|10):\d\d\] part 4\n(.*\n){9}\[00:5\d:\d\d\] part 14$`, result.Text)
	assert.Equal(t, result.Text+"\n", home.Read("files/"+result.Path))
	assert.EqualValues(t, 3600*16000, samples.Load(), "each second is sent once")
	assert.Regexp(t, `"cost":\s*0\.3(59|6)`, home.MustRun("usage", "--json"))

	record(t, home, "film.mp4", "color=s=16x16:d=2", "-f", "lavfi", "-i", "sine=d=2")
	assert.Contains(t, mediaCall(home, "media_transcribe", `{"path":"film.mp4"}`), `"text":"part 15"`)
	record(t, home, "silent.mp4", "color=s=16x16:d=1")
	record(t, home, "day.mkv", "anullsrc=r=10:cl=mono:d=20000", "-c:a", "pcm_u8")
	home.Write("files/notes.mp3", "no sound at all")
	for name, want := range map[string]string{"silent.mp4": "no sound", "notes.mp3": "no sound", "day.mkv": "longer than 5 hours"} {
		assert.Contains(t, mediaCall(home, "media_transcribe", `{"path":"`+name+`"}`), want)
	}
	assert.EqualValues(t, 15, asked.Load())
}

func TestABudgetEndsALongRecording(t *testing.T) {
	t.Parallel()
	jailtest.RequirePrograms(t, "ffmpeg")
	home, provider := mediaHome(t, "transcription: {model: ears, price: {input: 6, output: 0}}\nbudget: {daily_cost: 0.05}", fakemodel.Script(fakemodel.Text("words")))
	record(t, home, "meeting.mkv", anHour...)
	assert.Contains(t, mediaCall(home, "media_transcribe", `{"path":"meeting.mkv"}`), "budget is spent")
	assert.Len(t, provider.Requests(), 2)
}

func tinyPicture(edge int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, edge, edge)))
	return encoded.Bytes()
}

func drawing(picture []byte) fakemodel.Reply {
	return fakemodel.Reply{Raw: `{"data":[{"b64_json":"` + base64.StdEncoding.EncodeToString(picture) + `"}],"usage":{"input_tokens":10,"output_tokens":1000}}`}
}

func TestPicturesAreDrawnChangedPricedAndCapped(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer private.Close()
	home, provider := mediaHome(t, "images: {model: brush, user_daily: 4, price: {input: 0, output: 40}}", fakemodel.Script(
		drawing(tinyPicture(1)), drawing(tinyPicture(2)), drawing(tinyPicture(3)), fakemodel.Reply{Raw: `{"data":[{"url":"` + private.URL + `"}]}`}))
	home.Write("files/notes.png", "private words")
	for arguments, want := range map[string]string{
		`"path":"cat.txt"`: "must end in .png", `"path":"../cat.png"`: "outside sandbox", `"path":"a.png","from":["notes.png"]`: "not a PNG",
	} {
		assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"a cat",`+arguments+`}`), want)
	}
	assert.Empty(t, provider.Requests())

	assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"a cat","path":"cat.png"}`), `"ok":true`)
	assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"a hat","path":"cat.jpg","from":["cat.png"]}`), `"path":"cat-2.png"`)
	assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"both","path":"both.png","from":["cat.png","cat-2.png"]}`), `"ok":true`)
	assert.Equal(t, &fakemodel.Drawing{Prompt: "both", Originals: [][]byte{tinyPicture(1), tinyPicture(2)}}, provider.Requests()[2].Drawing)
	assert.Equal(t, string(tinyPicture(3)), home.Read("files/both.png"))
	assert.Regexp(t, `"cost":\s*0\.12\b`, home.MustRun("usage", "--json"))

	assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"a dog","path":"dog.png"}`), "not public")
	assert.False(t, reached.Load())
	assert.Contains(t, mediaCall(home, "media_draw", `{"prompt":"a dog","path":"dog.png"}`), "images.user_daily")
	assert.Len(t, provider.Requests(), 4)
}

func TestAChatOnAModelWithItsOwnAddressSendsNoRecordingOrPromptElsewhere(t *testing.T) {
	t.Parallel()
	local := fakemodel.Start(bottest.Obedient)
	defer local.Close()
	b := bottest.NewBot(t, bottest.TelegramPolling, fakemodel.Script(drawing(tinyPicture(1))), bottest.Extra{})
	configure := func(more string) {
		b.Configure(bottest.Extra{Platform: "streaming: false", Sections: fmt.Sprintf("transcription: {model: ears}\nimages: {model: brush}\n"+
			"skills: {always_active: [cap_media]}\nprofiles: [{sessions: '*', model: local}]\nmodels: {local: {base_url: %q, model: small%s}}", local.URL, more)})
	}
	configure("")
	b.Up()
	draw := b.Private(b.Member, `call media_draw {"prompt":"our secret plan","path":"plan.png"}`)
	b.Ask(draw, "models.local.also_uses")
	b.Ask(b.Private(b.Member, `call media_transcribe {"path":"talk.mp3"}`), "models.local.also_uses")
	assert.Empty(t, b.Model.Requests())

	reloadAfter(b, func() { configure(", also_uses: [images], vision: false") })
	b.Ask(draw, `"path":"plan.png"`)
	assert.Contains(t, b.MustRun("usage"), "brush")
}

func TestTheSenderIsToldOfTelegramsLimitWhateverTheModelSays(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, fakemodel.Script(fakemodel.Text("Fine.")), bottest.Extra{Platform: "streaming: false"}).Up()
	message := b.Private(b.Member, "minutes, please")
	message.File = &fake.File{Kind: "file", Name: "meeting.mp4", Content: make([]byte, 20<<20+1)}
	assert.Regexp(t, `meeting.mp4.*20 MB`, b.Ask(message, "Fine.").Text)
	assert.False(t, strings.Contains(string(b.Model.Requests()[0].Body), "cap_media"), "it costs nothing until it is configured")
}
