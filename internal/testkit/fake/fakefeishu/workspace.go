package fakefeishu

// The workspace_*.go files are Feishu's documents, tables, calendar, tasks and sign-in. The comment
// at each route names its page in Feishu's server API docs, and the comment at each refusal gives
// the rule that it stands for. "Assumed" marks what the docs leave open.

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Site is where the tenant's links lead.
const Site = "https://acme.feishu.cn"

// OpRateLimited counts, for Calls, the requests that came too fast.
const OpRateLimited Op = "rate_limited"

// Right is what someone may do with a file.
type Right int

// The rights, each of which includes those before it.
const (
	View Right = iota + 1
	Edit
	Manage
)

// workspace is guarded by the server's lock.
type workspace struct {
	files    map[string]*driveFile
	wiki     map[string]string // a node's token to its file's
	events   []*Event
	tasks    []*Task
	arrivals map[Op][]time.Time
	// replays holds the first answer for each idempotency key.
	replays         map[string]object
	withheld, extra []string
	refreshOff      bool
	pageSize        int
	signIn
}

func newWorkspace() workspace {
	return workspace{
		files: map[string]*driveFile{}, wiki: map[string]string{}, arrivals: map[Op][]time.Time{}, replays: map[string]object{},
		signIn: signIn{access: map[string]*consent{}, refresh: map[string]*consent{}},
	}
}

// rejection is an error answer with its documented HTTP status.
type rejection struct {
	status int
	refusal
}

func reject(status, code int, reason string) *rejection {
	return &rejection{status, refusal{code: code, reason: reason}}
}

// forbid is a rejection that a correct bot never earns.
func forbid(status, code int, format string, args ...any) *rejection {
	return &rejection{status, *violate(code, format, args...)}
}

// request is a call with who makes it: a person's open id, or BotID.
type request struct {
	call
	who string
}

func (r request) query(name string) string { return r.URL.Query().Get(name) }

// read decodes the body, and refuses fields that the API does not have.
func (r request) read(into any, code int) *rejection {
	if refused := decode(r.body, into); refused != nil {
		return forbid(400, code, "%s", refused.reason)
	}
	return nil
}

// api is one route. Its Op is the name that Fail and Calls take.
type api struct {
	pattern string
	op      Op
	// scopes are those of which one is needed, with spaces between.
	scopes string
	// The rates are enforced where the docs allow at most 20 a second or 100 a minute.
	perSecond, perMinute int
	// handle returns the answer's data, or a *rejection.
	handle     func(request) any
	personOnly bool
}

func (s *Server) mountWorkspace(mux *http.ServeMux) {
	for _, route := range slices.Concat(s.docAPIs(), s.driveAPIs(), s.sheetAPIs(), s.bitableAPIs(), s.calendarAPIs(), s.taskAPIs(), s.appAPIs()) {
		s.mount(mux, route.pattern, route.op, func(c call) any {
			who, rejected := s.admit(route, c)
			if rejected != nil {
				return rejected
			}
			answer := route.handle(request{c, who})
			if fields, ok := answer.(object); ok {
				return data(fields)
			}
			return answer
		})
	}
	s.mount(mux, "POST /oauth/v1/device_authorization", "device_begin", s.beginDevice)
	s.mount(mux, "POST ~/authen/v2/oauth/token", "user_token", s.grantUserToken)
	s.mount(mux, "POST /oauth/v1/app/registration", "register", s.register)
}

func (s *Server) mount(mux *http.ServeMux, pattern string, op Op, handle handler) {
	mux.HandleFunc(strings.Replace(pattern, "~", "/open-apis", 1), func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		fault := s.faultFor(Request{Op: op, Path: r.URL.RequestURI(), Body: body})
		if fault != nil && !fault.LoseAnswer {
			writeFault(w, *fault)
			return
		}
		status, encoded := http.StatusOK, []byte(nil)
		s.change(func() {
			answer := handle(call{r, body})
			switch a := answer.(type) {
			case oauthError:
				status = http.StatusBadRequest
			case *rejection:
				if status, answer = a.status, (object{"code": a.code, "msg": a.reason}); a.violation {
					s.violations = append(s.violations, r.Method+" "+r.URL.Path+": "+a.reason)
				}
			}
			encoded = encode(answer) // under the lock, since it points into the state
		})
		if fault != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(encoded)
	})
}

// admit applies the rules of the page "通用错误码" (general error codes).
func (s *Server) admit(route api, c call) (who string, rejected *rejection) {
	bearer := c.Header.Get("Authorization")
	person := s.workspace.access[strings.TrimPrefix(bearer, "Bearer ")]
	scopes := strings.Fields(route.scopes)
	appHas := func(scope string) bool {
		return s.appHas(map[bool]string{false: "tenant", true: "user"}[person != nil], scope)
	}
	switch {
	case person == nil && strings.HasPrefix(bearer, "Bearer u-"):
		return "", reject(400, 99991668, "Invalid access token for authorization") // A user token that was revoked.
	case person != nil && person.expired:
		return "", reject(400, 99991677, "token expire")
	case person == nil && !s.tokens[bearer]:
		return "", reject(400, 99991663, "Invalid access token for authorization") // A tenant token that has expired.
	case person == nil && route.personOnly:
		return "", forbid(400, 99991663, "the API takes no tenant token") // The same code, for an API that takes only user tokens.
	case len(scopes) > 0 && !slices.ContainsFunc(scopes, appHas): // The app has none of the scopes that the API lists.
		return "", reject(400, 99991672, "Access denied. One of the following scopes is required: ["+strings.Join(scopes, ", ")+"]")
	case len(scopes) > 0 && person != nil && !slices.ContainsFunc(scopes, person.has): // The person has agreed to none of them.
		return "", reject(400, 99991679, "Unauthorized. Please request user re-authorization. required one of these privileges: ["+strings.Join(scopes, ", ")+"]")
	}
	most, window := route.perSecond, time.Second
	if route.perMinute > 0 {
		most, window = route.perMinute, time.Minute
	}
	recent := slices.DeleteFunc(s.workspace.arrivals[route.op], func(at time.Time) bool { return time.Since(at) >= window })
	if s.workspace.arrivals[route.op] = recent; most > 0 && len(recent) >= most {
		s.calls[OpRateLimited]++
		return "", reject(400, 99991400, "request trigger frequency limit") // Past the API's rate for one app.
	}
	s.workspace.arrivals[route.op] = append(recent, time.Now())
	if person != nil {
		return person.user, nil
	}
	return BotID, nil
}

// LimitPages makes every list give at most so many items a page, whatever is asked for.
func (s *Server) LimitPages(size int) { s.change(func() { s.workspace.pageSize = size }) }

// paging is a list's usual and largest page_size, and its code for a wrong parameter.
type paging struct{ usual, most, code int }

// pageOf answers with one page of a list. A page_token comes only with has_more.
func pageOf[T any](s *Server, rule paging, size, token string, items []T) any {
	count, _ := strconv.Atoi(size)
	start, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(token, "page+/="), "0"))
	if count > rule.most || count < 0 || err != nil || start > len(items) { // page_size has a maximum, and a page_token is one that was given.
		return forbid(400, rule.code, "invalid page_size %q or page_token %q", size, token)
	}
	count = cmp.Or(count, rule.usual)
	end := min(start+min(count, cmp.Or(s.workspace.pageSize, count)), len(items))
	answer := object{"items": items[start:end], "has_more": end < len(items), "total": len(items)}
	if end < len(items) {
		answer["page_token"] = fmt.Sprint("page+/=", end)
	}
	return answer
}

// once gives a repeated idempotency key its first answer, and does nothing else. A key counts
// for one API and one caller ("幂等调用" in the overview of tasks; assumed for the others).
func (s *Server) once(r request, key string, do func() any) any {
	scoped := r.Pattern + " " + r.who + " " + key
	if first, seen := s.workspace.replays[scoped]; seen {
		return first
	}
	answer := do()
	if fields, ok := answer.(object); ok && key != "" {
		s.workspace.replays[scoped] = fields
	}
	return answer
}

// longer counts characters, as the docs' limits do.
func longer(text string, most int) bool { return utf8.RuneCountInString(text) > most }

func isUUID4(text string) bool {
	return regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`).MatchString(text)
}

func isUser(id string) bool { return strings.HasPrefix(id, "ou_user") }
