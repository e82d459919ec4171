package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const gitTimeout = 10 * time.Minute

// Source is where skills come from.
type Source struct {
	// Location is a folder, an archive or a git URL.
	Location string `json:"source"`
	// Ref is a branch or tag of a git repository. Empty is its default branch.
	Ref string `json:"ref,omitempty"`
}

// tree is a source's files on disk.
type tree struct {
	dir string
	// source is fit to be stored and shown: an absolute path, or a URL without credentials.
	source Source
	commit string
	// inPlace is set for a folder of the operator's, whose name is theirs too.
	inPlace bool
}

// open makes a source's files readable, unpacking them in scratch if need be.
func (s Source) open(ctx context.Context, scratch string) (tree, error) {
	t := tree{dir: filepath.Join(scratch, "source"), source: s}
	info, err := os.Stat(s.Location)
	if err == nil {
		t.source.Location, err = filepath.Abs(s.Location)
	}
	switch {
	case err != nil && !strings.Contains(s.Location, ":"):
		return t, fmt.Errorf("%w; give a folder, a zip or tar archive, or a git URL", err)
	case err != nil || info.IsDir() && (s.Ref != "" || strings.HasSuffix(t.source.Location, ".git")):
		t.source.Location = withoutCredentials(t.source.Location)
		t.commit, err = s.clone(ctx, scratch, t.dir)
		return t, err
	case s.Ref != "":
		return t, errors.New("--ref goes with a git URL")
	case info.IsDir():
		t.dir, t.inPlace = t.source.Location, true
		return t, nil
	}
	return t, unpack(s.Location, t.dir)
}

// name is the source's last part, without the extension of an archive or repository.
func (s Source) name() string {
	name := path.Base(s.Location)
	for _, extension := range []string{".git", ".zip", ".skill", ".tgz", ".gz", ".bz2", ".tar"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

func withoutCredentials(location string) string {
	if parsed, err := url.Parse(location); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		parsed.User = nil
		return parsed.String()
	}
	return location
}

// clone makes no checkout, in which hooks and filters could run: it unpacks the commit as an archive.
func (s Source) clone(ctx context.Context, scratch, into string) (commit string, err error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	repository, archive := filepath.Join(scratch, "repository"), filepath.Join(scratch, "commit.tar")
	arguments := []string{"clone", "--quiet", "--bare", "--depth=1", "--template="}
	if s.Ref != "" {
		arguments = append(arguments, "--branch="+s.Ref)
	}
	if _, err := git(ctx, append(arguments, "--", s.Location, repository)...); err != nil {
		return "", fmt.Errorf("cannot clone it (a page or an archive on the web is no git URL): %s",
			strings.ReplaceAll(err.Error(), s.Location, withoutCredentials(s.Location)))
	}
	// This overrides the repository's own attributes, which could name a filter.
	if err := os.MkdirAll(filepath.Join(repository, "info"), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(repository, "info", "attributes"), []byte("* -filter -text -export-ignore -export-subst\n"), 0o600); err != nil {
		return "", err
	}
	if commit, err = git(ctx, "--git-dir", repository, "rev-parse", "--verify", "HEAD"); err != nil {
		return "", fmt.Errorf("the repository has no commit on that branch: %w", err)
	}
	if _, err := git(ctx, "--git-dir", repository, "archive", "--format=tar", "--output", archive, commit); err != nil {
		return "", err
	}
	return commit, unpack(archive, into)
}

func git(ctx context.Context, arguments ...string) (string, error) {
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=/dev/null"}, arguments...)...)
	command.Env = append(os.Environ(), "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	command.Stderr, command.WaitDelay = &complaints, time.Second
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git: %w\n%s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}
