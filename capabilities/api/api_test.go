package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/openapi"
	"skillgate/internal/format/picture"
	"skillgate/internal/ops/check"
	"skillgate/internal/testkit/seeded"
)

const key = "k3y-of-the-shop"

func TestMain(m *testing.M) {
	child.Main(openapi.Job, picture.Job)
	os.Exit(m.Run())
}

// shop is an API on loopback that records its requests.
type shop struct {
	t *testing.T
	*source
	url, files string

	mu       sync.Mutex
	requests []received
}

type received struct {
	*http.Request
	body string
}

// newShop answers with the handler, if there is one. Each change edits the settings.
func newShop(t *testing.T, handler http.HandlerFunc, changes ...func(*config.API)) *shop {
	s := &shop{t: t, files: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		s.requests = append(s.requests, received{r, string(body)})
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	box, err := sandbox.New(sandbox.Options{Dir: s.files, StateDir: t.TempDir(), MaxFileBytes: 1 << 20, MaxSessionBytes: 8 << 20})
	require.NoError(t, err)
	settings := config.API{Spec: "testdata/shop.yaml", BaseURL: server.URL, Headers: map[string]string{"X-API-Key": key}, Timeout: 30 * time.Second}
	for _, change := range changes {
		change(&settings)
	}
	s.url, s.source = server.URL, newSource("shop", settings, box, nil, nil)
	return s
}

func (s *shop) seen() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *shop) last() received { all := s.seen(); return all[len(all)-1] }

func (s *shop) byID() map[string]capabilities.Tool {
	tools, err := s.loadedTools(s.t.Context())
	require.NoError(s.t, err)
	byID := map[string]capabilities.Tool{}
	for _, tool := range tools {
		require.True(s.t, s.Owns(tool.Name))
		byID[tool.Aliases[0]] = tool
	}
	return byID
}

func (s *shop) try(id, arguments string) (string, error) {
	result, err := s.byID()[id].Run(s.t.Context(), agent.Caller{}, json.RawMessage(arguments))
	return string(result.JSON), err
}

func (s *shop) must(id, arguments string) string {
	s.t.Helper()
	text, err := s.try(id, arguments)
	require.NoError(s.t, err)
	return text
}

func answering(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestOnlyGetAndHeadLookUpAndAreRepeated(t *testing.T) {
	tools := newShop(t, nil).byID()
	assert.Equal(t, []string{"attach", "createOrder", "getOrder", "head_orders_by_id", "listOrders", "orders/cancel"}, slices.Sorted(maps.Keys(tools)))
	assert.Equal(t, "shop_getOrder", tools["getOrder"].Name)
	for id, tool := range tools {
		reads := id == "getOrder" || id == "listOrders" || id == "head_orders_by_id"
		want := map[bool]capabilities.EffectKind{true: capabilities.LooksUp, false: capabilities.ActsElsewhere}[reads]
		assert.Equal(t, want, tool.Effect(t.Context(), agent.Caller{}, nil).Kind, id)
		assert.Equal(t, []bool{reads, reads}, []bool{tool.ReadOnly, tool.Repeatable}, id)
	}
}

func TestASchemaHasNoReferenceAndNothingThatTheOperatorOrTheServerSets(t *testing.T) {
	tools := newShop(t, nil).byID()
	assert.NotContains(t, tools["listOrders"].Schema.Properties, "X-Api-Key")
	offered, err := json.Marshal(tools["createOrder"].OfferedSchema)
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","required":["body"],"additionalProperties":false,"properties":{"body":{"type":"object","required":["total"],"properties":{
		"note":{"type":"string"},"total":{"type":"integer","description":"(at least 1)"},"parts":{"type":"array","items":true}}}}}`,
		strings.Replace(string(offered), `"items":{"type":"object"}`, `"items":true`, 1))
	resolved, err := tools["createOrder"].Schema.Resolve(nil)
	require.NoError(t, err)
	assert.NoError(t, resolved.Validate(map[string]any{"body": map[string]any{"total": 1, "note": nil}}))
}

func TestArgumentsGoWhereTheSpecSays(t *testing.T) {
	s := newShop(t, nil)
	s.must("listOrders", `{"status":["open","paid"],"ids":[9007199254740993,2.0],"filter":{"by":"a b"},"q":"a&b=c#d","X-Trace":"t","shop":"a;b"}`)
	assert.Equal(t, "/v1/orders?filter%5Bby%5D=a%20b&ids=9007199254740993%2C2&q=a%26b%3Dc%23d&status=open&status=paid", s.last().RequestURI)
	assert.Equal(t, []string{"t", key, "shop=a%3Bb"}, []string{s.last().Header.Get("X-Trace"), s.last().Header.Get("X-Api-Key"), s.last().Header.Get("Cookie")})

	s.must("getOrder", `{"id":"a/b?c","id_query":3}`)
	assert.Equal(t, "/v1/orders/a%2Fb%3Fc?id=3", s.last().RequestURI)
	s.must("createOrder", `{"body": {"total": 9007199254740993, "note": null}}`)
	assert.Equal(t, []string{"application/json", `{"total":9007199254740993,"note":null}`}, []string{s.last().Header.Get("Content-Type"), s.last().body})

	require.NoError(t, os.WriteFile(filepath.Join(s.files, "r.pdf"), []byte("%PDF-1.4"), 0o600))
	s.must("attach", `{"id":"a/b","body":{"note":"paid","file":"r.pdf"}}`)
	assert.Equal(t, "/v1/%E8%AE%A2%E5%8D%95/a%2Fb/receipt", s.last().RequestURI)
	assert.Regexp(t, `(?s)name="file"; filename="r.pdf"\r\nContent-Type: application/pdf\r\n\r\n%PDF-1.4.*name="note"\r\n\r\npaid`, s.last().body)

	sent := len(s.seen())
	for _, c := range [][3]string{
		{"getOrder", `{"id":".."}`, "part of a path"}, {"getOrder", `{"id":"x/../../admin"}`, "part of a path"}, {"orders/cancel", `{"id":""}`, "part of a path"},
		{"listOrders", `{"X-Trace":"a\r\nX-Admin: 1"}`, "one line"}, {"attach", `{"id":"1","body":{"file":"../outside"}}`, "outside sandbox"},
	} {
		_, err := s.try(c[0], c[1])
		assert.ErrorContains(t, err, c[2])
	}
	assert.Len(t, s.seen(), sent)
}

func TestAnyTextStaysOneStepOfThePathAndOneValueOfTheQuery(t *testing.T) {
	s := newShop(t, nil, func(api *config.API) { api.BaseURL += "/own/?api_key=" + key })
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune(`a/\.%2F?#&=+ ;:{}id订`+"\n")), 0, 8, -1).Draw(t, "text")
		quoted, _ := json.Marshal(text)
		s.must("listOrders", fmt.Sprintf(`{"q":%s}`, quoted))
		require.Equal(t, url.Values{"q": {text}, "api_key": {key}}, s.last().URL.Query())
		if _, err := s.try("getOrder", fmt.Sprintf(`{"id":%s}`, quoted)); err != nil {
			require.ErrorContains(t, err, "part of a path")
			return
		}
		require.Equal(t, "/own/orders/"+text, s.last().URL.Path)
		require.Equal(t, 3, strings.Count(s.last().RequestURI, "/"))
	})
}

func TestSwaggerFormsAndListsAreSentAsItSays(t *testing.T) {
	const spec = `{"swagger":"2.0","basePath":"/api/","paths":{"/notes":{"post":{"operationId":"note","parameters":[
		{"name":"tags","in":"query","type":"array","items":{"type":"string"},"collectionFormat":"pipes"},
		{"name":"text","in":"formData","type":"string","required":true},{"name":"to","in":"formData","type":"array","items":{"type":"string"}}]}}}}`
	s := newShop(t, answering(200, "application/json", "\uFEFF"+spec), func(api *config.API) { api.Spec = api.BaseURL + "/swagger.json" })
	s.must("note", `{"tags":["a","b"],"body":{"text":"1+1 & 2","to":["x","y"]}}`)
	assert.Equal(t, key, s.seen()[0].Header.Get("X-Api-Key"))
	assert.Equal(t, []string{"/api/notes?tags=a%7Cb", "text=1%2B1+%26+2&to=x%2Cy"}, []string{s.last().RequestURI, s.last().body})
}

func TestNothingGoesBeyondBaseURL(t *testing.T) {
	other := newShop(t, answering(200, "text/yaml", "{openapi: 3.1.0, paths: {/a: {get: {operationId: a}}}}"))
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"away": other.url + "/v1/orders/1", "up": "/admin", "near": "/v1/orders/7"}[strings.TrimPrefix(r.URL.Path, "/v1/orders/")]
		if to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	})
	assert.Contains(t, s.must("getOrder", `{"id":"near"}`), `"ok":true`)
	for _, c := range [][2]string{{"getOrder", "away"}, {"getOrder", "up"}, {"orders/cancel", "near"}} {
		assert.Contains(t, s.must(c[0], `{"id":"`+c[1]+`"}`), `"ok":false,"error":"the API shop answered 302 Found; a redirect is followed only`)
		assert.Equal(t, "/v1/orders/"+c[1], s.last().URL.Path)
	}

	file := filepath.Join(t.TempDir(), "spec.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `{openapi: 3.1.0, servers: [{url: %q}], paths: {/b: {$ref: "%[1]s/b"},
  /a: {post: {operationId: a, requestBody: {content: {application/json: {schema: {$ref: "%[1]s/s"}}}}}}}}`, other.url), 0o600))
	newShop(t, nil, func(api *config.API) { api.Spec = file }).must("a", `{"body":{"any":1}}`)
	assert.Empty(t, other.seen())

	newShop(t, nil, func(api *config.API) { api.Spec = other.url }).must("a", `{}`)
	assert.Empty(t, other.last().Header.Get("X-Api-Key"))
}

func TestAnAnswerKeepsItsDigitsAndLosesItsSecrets(t *testing.T) {
	for _, c := range []struct {
		status                  int
		contentType, body, want string
	}{
		{200, "application/json", `{"id": 9007199254740993, "name": "\u62a5", "key": "\u006b3y-of-the-shop"}`, `{"ok":true,"status":200,"body":{"id":9007199254740993,"key":"[headers.X-API-Key]","name":"报"}}`},
		{200, "text/plain", "007", `{"ok":true,"status":200,"body":"007"}`},
		{200, "application/json", "[]", `{"ok":true,"status":200,"body":[]}`},
		{200, "application/json;charset=GBK", "[\"\xd5\xc5\xc8\xfd " + key + "\"]", `{"ok":true,"status":200,"body":["张三 [headers.X-API-Key]"]}`},
		{200, "text/plain; charset=ISO-8859-1", "Müller", `{"ok":true,"status":200,"body":"Müller"}`},
		{404, "text/plain; charset=gbk", "\xce\xde", `{"ok":false,"error":"the API shop answered 404 Not Found","status":404,"body":"无"}`},
		{204, "", "", `{"ok":true,"status":204}`},
		{403, "text/plain", "bad key " + key, `{"ok":false,"error":"the API shop answered 403 Forbidden","status":403,"body":"bad key [headers.X-API-Key]"}`},
	} {
		assert.Equal(t, c.want, newShop(t, answering(c.status, c.contentType, c.body)).must("listOrders", `{}`))
	}
}

func TestAFileOrALongBodyIsSaved(t *testing.T) {
	saved := func(contentType, body string) (r result, content string) {
		s := newShop(t, answering(200, contentType, body))
		text := s.must("listOrders", `{}`)
		assert.LessOrEqual(t, len(text), maxResultBytes)
		require.NoError(t, json.Unmarshal([]byte(text), &r))
		require.Len(t, r.Other, 1)
		kept, err := os.ReadFile(filepath.Join(s.files, r.Other[0].Path))
		require.NoError(t, err)
		return r, string(kept)
	}
	r, content := saved("application/pdf;charset=ISO-8859-1", "%PDF-\xff")
	assert.Regexp(t, `^downloads/listOrders-\w+\.pdf$`, r.Other[0].Path)
	assert.Equal(t, "%PDF-\xff", content)

	rows := `[` + strings.Repeat(`{"total":12},`, 10_000) + `"%s"]`
	r, content = saved("application/json", fmt.Sprintf(rows, key))
	assert.Contains(t, r.Note, "only the start")
	assert.JSONEq(t, fmt.Sprintf(rows, "[headers.X-API-Key]"), content)
}

func TestAChangeWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	s := newShop(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			panic(http.ErrAbortHandler)
		}
	})
	s.must("listOrders", `{}`)
	_, err := s.try("orders/cancel", `{"id":"1"}`)
	assert.ErrorContains(t, err, "may have taken effect")
	assert.NotContains(t, err.Error(), "127.0.0.1")
	assert.Len(t, s.seen(), 2)
}

func TestTheBotsClientGetsANewTokenAfterA401AndNeverShowsIt(t *testing.T) {
	var issued atomic.Int64
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			assert.Equal(t, []string{"client_credentials", "read", "shop"}, []string{r.FormValue("grant_type"), r.FormValue("scope"), r.FormValue("audience")})
			answering(200, "application/json", fmt.Sprintf(`{"access_token":"token-no-%d","expires_in":3600}`, issued.Add(1)))(w, r)
			return
		}
		token := r.Header.Get("Authorization")
		answering(cmp.Or(map[string]int{"Bearer token-no-2": 200}[token], 401), "text/plain", token)(w, r)
	}, func(api *config.API) {
		api.OAuth = &config.OAuth{
			Grant: "client_credentials", Per: "bot", ClientID: "bot", ClientSecret: "s3cret", TokenURL: api.BaseURL + "/token",
			Scopes: []string{"read"}, Params: map[string]string{"audience": "shop"},
		}
	})
	for range 2 {
		assert.Equal(t, `{"ok":true,"status":200,"body":"Bearer [oauth token]"}`, s.must("createOrder", `{"body":{"total":1}}`))
	}
	assert.EqualValues(t, 2, issued.Load())
}

func TestDoctorSaysWhatIsWrongWithASpec(t *testing.T) {
	find := func(maxTools int, change func(*config.API)) check.Finding {
		return newShop(t, answering(200, "text/html", "<html>Swagger UI</html>"), change).checkSpec(context.Background(), "api shop", maxTools)
	}
	only := func(patterns ...string) func(*config.API) { return func(api *config.API) { api.Operations = patterns } }
	assert.Equal(t, check.Pass("api shop", "operations on offer: 4"), find(128, only("orders", "*cancel")))
	assert.Contains(t, find(128, only("getOrder", "getOrdr")).Detail, `no operation has the id or tag "getOrdr"`)
	assert.Contains(t, find(128, only()).Detail, `elsewhere is left out: "common.yaml#/page" is not in this file`)
	assert.Contains(t, find(5, only()).Advice, "apis.shop.operations. Its tags: orders (3), changes (1).")
	assert.Contains(t, find(128, func(api *config.API) { api.Spec = api.BaseURL }).Detail, "not a page that shows it")
	assert.Equal(t, check.Failed, find(128, func(api *config.API) { api.Spec = "missing.yaml" }).Verdict)
}
