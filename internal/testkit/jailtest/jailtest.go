// Package jailtest helps the tests that run commands in the shell's sandbox.
package jailtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Variable, if set, makes such tests fail where they would skip.
const Variable = "SKILLGATE_TEST_SHELL"

// Available is false as root, without a bubblewrap that works, or without the programs that the tests run.
func Available() bool {
	trial := exec.Command("bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "--proc", "/proc",
		"/bin/ls", "/usr/bin/python3", "/usr/bin/curl", "/usr/bin/git", "/bin/bash")
	return os.Getuid() != 0 && trial.Run() == nil
}

// Require skips a test unless the sandbox is Available.
func Require(t testing.TB) {
	t.Helper()
	if Available() {
		return
	}
	const needs = "it needs bubblewrap, Python, curl, git and a user who is not root (see .ci/unprivileged); " + Variable + " makes this a failure"
	if os.Getenv(Variable) != "" {
		t.Fatal(needs)
	}
	t.Skip(needs)
}

// Running reports whether any process on the machine has the word among its arguments.
func Running(word string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if arguments, _ := os.ReadFile(file); bytes.Contains(arguments, []byte(word)) {
			return true
		}
	}
	return false
}

// RequirePrograms is Require for a test that also needs these programs in /usr/bin.
func RequirePrograms(t testing.TB, programs ...string) {
	t.Helper()
	Require(t)
	for _, program := range programs {
		if _, err := os.Stat("/usr/bin/" + program); err != nil && os.Getenv(Variable) != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("it needs %s; %s makes this a failure", program, Variable)
		}
	}
}
