package config

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Console is the console section: the web console, which is on when Listen is set.
type Console struct {
	Listen          string        `key:"listen" rule:"listen" doc:"host:port of the web console, such as 127.0.0.1:8081. Left out: there is none."`
	PublicURL       string        `key:"public_url" rule:"base_url" doc:"Address at which browsers reach listen through a proxy, such as https://console.example.org. Sign-in links start with it."`
	Operators       []string      `key:"operators" rule:"person" is:"reload" doc:"People who may sign in with /console, such as tg:42 or feishu:ou_abc. They can read every chat."`
	Admins          []string      `key:"admins" rule:"operator" is:"reload" doc:"Operators who have an admin's rights on the chat page. The word operator is whoever signs in from the shell."`
	LinkLifetime    time.Duration `key:"link_lifetime" default:"5m" min:"1s" max:"1h" is:"reload" doc:"How long a sign-in link works."`
	SessionLifetime time.Duration `key:"session_lifetime" default:"12h" min:"1s" max:"720h" is:"reload" doc:"How long a browser stays signed in."`
}

// ConsoleAloneAddress is where the console listens when nothing else is set up.
const ConsoleAloneAddress = "127.0.0.1:8081"

// UseConsoleIfAlone switches the console on, for its chat page, if there is no file and no sign of a platform.
// Admins without a token are such a sign: that mistake is reported.
func (c *Config) UseConsoleIfAlone() {
	people := slices.Concat(c.Telegram.Admins, c.Telegram.Allow, c.Feishu.Admins, c.Feishu.Allow)
	if c.Source.Path == "" && c.Telegram.Token+c.Feishu.AppID+c.Feishu.AppSecret == "" && len(people) == 0 {
		c.Console.Listen, c.Source.ConsoleAlone = cmp.Or(c.Console.Listen, ConsoleAloneAddress), true
	}
}

// URL is where a browser finds the console: PublicURL, or else Listen as seen from its own machine.
func (c Console) URL() string {
	if c.PublicURL != "" {
		return c.PublicURL
	}
	host, port, _ := net.SplitHostPort(c.Listen) // Load has checked it.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (c *Config) checkConsole(f *findings) {
	listen := c.Console.Listen
	f.add(listen != "" && !strings.HasSuffix(listen, ":0") && (listen == c.HTTP.Listen || listen == c.HTTP.MetricsListen),
		"console.listen", "must differ from http.listen and http.metrics_listen")
	address, err := url.Parse(c.Console.PublicURL)
	f.add(err != nil || address.User != nil || strings.ContainsAny(c.Console.PublicURL, "?#"), "console.public_url", "must have no user, query or fragment")
}
