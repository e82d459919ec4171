package store_test

import (
	"testing"

	"skillgate/app"
	"skillgate/internal/testkit/storetest"
)

// TestMain has the tests of export, erasure and copying cover the features' tables too.
func TestMain(m *testing.M) {
	storetest.Data = app.StoredData()
	m.Run()
}
