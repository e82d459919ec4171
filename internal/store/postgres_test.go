package store_test

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
)

func TestNoSettingIsAStartUpParameterWhichAPoolerWouldRefuse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	opened := make(chan error, 1)
	go func() {
		_, err := store.Open(t.Context(), store.Options{PostgresURL: "postgres://ann@" + listener.Addr().String() + "/bot?sslmode=disable"})
		opened <- err
	}()

	conn, err := listener.Accept()
	require.NoError(t, err)
	greeting, err := pgproto3.NewBackend(conn, conn).ReceiveStartupMessage()
	conn.Close()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"user": "ann", "database": "bot"}, greeting.(*pgproto3.StartupMessage).Parameters)
	assert.Error(t, <-opened)
}
