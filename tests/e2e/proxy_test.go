package e2e

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

// proxiedHost is reached only through the proxy: nothing listens on its port.
const proxiedHost = "services.localhost:1"

func TestHTTPSProxyCarriesThePlatformAndTheModel(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		for _, scheme := range []string{"http", "https"} {
			t.Run(scheme, func(t *testing.T) {
				b := newChatBot(t, transport, bottest.Extra{Sections: "transcription: {model: ears}"}).Bot
				b.Env = []string{"HTTPS_PROXY=" + proxyInFrontOf(t, b, scheme), "SSL_CERT_FILE=trusted.pem"}
				b.Up()

				voice := b.Private(b.Admin, "")
				voice.File = &fake.File{Kind: "voice", Name: "voice.ogg", Content: []byte("a song")}
				b.Ask(voice, "heard a song")
				b.Process.Stop()
				assert.NotContains(t, b.Process.Log(), "proxy-password")
			})
		}
	}, chatPlatforms...)
}

// proxyInFrontOf moves a bot's fakes to https://proxiedHost, and returns the URL of the proxy that leads there.
func proxyInFrontOf(t *testing.T, b *bottest.Bot, scheme string) string {
	var platform string
	if b.Telegram != nil {
		platform = b.Telegram.URL
	} else {
		platform = b.Feishu.URL
	}
	model := strings.TrimSuffix(b.Model.URL, "/v1")
	b.Write("skillgate.yaml", strings.NewReplacer(platform+"\n", "https://"+proxiedHost+"\n", model+"/", "https://"+proxiedHost+"/").Replace(b.Read("skillgate.yaml")))

	certificate := proxyCertificate(t)
	b.Write("trusted.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	serve := func(scheme string, handler http.Handler) *httptest.Server {
		server := httptest.NewUnstartedServer(handler)
		t.Cleanup(server.Close)
		if scheme == "http" {
			server.Start()
			return server
		}
		server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
		server.StartTLS()
		return server
	}
	front := serve("https", proxyFront(platform, model))
	return strings.Replace(serve(scheme, proxyTunnel(t, front.Listener.Addr().String())).URL, "://", "://ann:proxy-password@", 1)
}

func proxyCertificate(t *testing.T) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"services.localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}

// proxyFront passes requests on to the fakes, and puts itself into the address of Feishu's long connection.
func proxyFront(platform, model string) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(platform)
			if strings.HasPrefix(r.In.URL.Path, "/v1/") {
				target, _ = url.Parse(model)
			}
			r.SetURL(target)
		},
		ModifyResponse: func(response *http.Response) error {
			if response.Request.URL.Path != "/callback/ws/endpoint" {
				return nil
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			body = bytes.Replace(body, []byte("ws://"+response.Request.URL.Host), []byte("wss://"+proxiedHost), 1)
			response.Body = io.NopCloser(bytes.NewReader(body))
			response.Header.Del("Content-Length")
			return err
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

// proxyTunnel answers CONNECT, and every tunnel ends at front.
func proxyTunnel(t *testing.T, front string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "CONNECT "+proxiedHost, r.Method+" "+r.Host)
		assert.Equal(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:proxy-password")), r.Header.Get("Proxy-Authorization"))
		far, err := net.Dial("tcp", front)
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}
