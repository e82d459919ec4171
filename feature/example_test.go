package feature_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"skillgate/config"
	"skillgate/feature"
)

// A feature makes its parts from the host. app.WithFeature adds it to a bot.
func ExampleFeature() {
	about := feature.Feature{Name: "about", Open: func(host *feature.Host) (feature.Parts, error) {
		page := func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "This bot lives in ", host.Config.Timezone)
		}
		return feature.Parts{Routes: map[string]http.Handler{"GET /about": http.HandlerFunc(page)}}, nil
	}}

	parts, err := about.Open(&feature.Host{Config: &config.Config{Timezone: "Asia/Shanghai"}})
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	parts.Routes["GET /about"].ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/about", nil))
	fmt.Println(answer.Body)
	// Output: This bot lives in Asia/Shanghai
}
