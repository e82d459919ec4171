package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/archive"
	"skillgate/internal/store"
)

var errUnpackSkills = errors.New("nothing can be unpacked from or into @skills/")

type unpackArgs struct {
	Path     string `json:"path"`
	To       string `json:"to,omitempty" jsonschema:"a folder"`
	Encoding string `json:"encoding,omitempty" jsonschema:"of the names, if neither UTF-8 nor GBK"`
}

type unpackResult struct {
	To    string `json:"to"`
	Count int    `json:"count"`
	Bytes int64  `json:"bytes"`
	// Files are as many of the new files' paths as fit.
	Files     []string `json:"files"`
	Truncated bool     `json:"truncated,omitempty"`
}

// unpack reads the archive twice, so that nothing is written unless all of it is sound and fits.
func (t tools) unpack(ctx context.Context, caller agent.Caller, args unpackArgs) (unpackResult, error) {
	at, err := t.locate(caller, args.Path)
	if _, intoSkills := cutSkills(args.To); at.inSkills || intoSkills {
		return unpackResult{}, errUnpackSkills
	} else if err != nil {
		return unpackResult{}, err
	}
	file, err := at.root.Open(at.path)
	if err != nil {
		return unpackResult{}, err
	}
	defer file.Close()
	if args.To == "" {
		args.To = freeFolder(at)
	}
	to, err := at.root.Resolve(args.To)
	if err != nil {
		return unpackResult{}, err
	}
	run := func(contents io.Writer) ([]archive.Member, error) {
		members, err := archive.Job.Run(ctx, archive.Request{Name: path.Base(at.Name), Encoding: args.Encoding},
			child.Call{For: child.PersonOf(caller), Streams: child.Streams{Files: []*os.File{file.OS()}, Output: contents}})
		if errors.Is(err, child.ErrMemory) || errors.Is(err, child.ErrTimeout) || errors.Is(err, child.ErrDied) {
			err = fmt.Errorf("the file could not be unpacked, since %w", err)
		}
		return members, err
	}
	members, err := run(nil)
	if err == nil {
		err = place(at.root, to.Name, members)
	}
	if err == nil {
		err = writeMembers(at.root, members, run, func(parts []store.FileContent) error {
			return capabilities.Unavailable("record the files", t.Store.AddParts(ctx, caller.Session, t.sumIfSent(ctx, caller, file), parts))
		})
	}
	if err != nil {
		return unpackResult{}, err
	}
	result := unpackResult{To: to.Name, Count: len(members), Files: []string{}}
	room := min(t.pageBytes(caller), maxUnpackListBytes) - encodedLen(to.Name) - len(`"to":,"count":10000,"bytes":10000000000`)
	for _, member := range members {
		result.Bytes += member.Size
		if room -= encodedLen(member.Path) + len(`"",`); room >= 0 {
			result.Files = append(result.Files, member.Path)
		}
	}
	result.Truncated = len(result.Files) < len(members)
	return result, nil
}

// maxUnpackListBytes keeps a result short. files_ls has the rest.
const maxUnpackListBytes = 4 << 10

// freeFolder names a new folder beside an archive.
func freeFolder(at location) string {
	stem := path.Join(path.Dir(at.Name), strings.Trim(archive.Stem(path.Base(at.Name)), "."))
	for name, n := stem, 2; ; n++ {
		if _, err := at.root.Stat(name); err != nil { // any other failure comes again
			return name
		}
		name = fmt.Sprintf("%s-%d", stem, n)
	}
}

// place puts the members' paths below a folder, and checks that each is free and that all fit.
func place(root *sandbox.Root, folder string, members []archive.Member) error {
	if len(members) == 0 {
		return errors.New("there is nothing to unpack: it holds no files")
	}
	var sizes []int64
	for i := range members {
		name := path.Join(folder, members[i].Path)
		if isPrivate(name) && !isPrivate(folder) {
			return sandbox.ErrPrivate
		}
		if _, err := root.Stat(name); err == nil {
			return fmt.Errorf("%q exists already, and nothing is overwritten: pass another folder as to", name)
		} else if !errors.Is(err, sandbox.ErrNotFound) {
			return fmt.Errorf("%q: %w", name, err)
		}
		members[i].Path, sizes = name, append(sizes, members[i].Size)
	}
	return root.CheckRoom(sizes)
}

func isPrivate(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return strings.EqualFold(top, sandbox.PrivateName)
}

// writeMembers saves the contents that run gives, and then has them recorded. After a failure it removes the files that it has made.
func writeMembers(root *sandbox.Root, members []archive.Member, run func(io.Writer) ([]archive.Member, error), record func([]store.FileContent) error) (err error) {
	contents, output := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := run(output)
		output.CloseWithError(err)
		ended <- err
	}()
	var written []store.FileContent
	for _, member := range members {
		sum := sha256.New()
		var size int64
		if size, err = root.Write(member.Path, io.TeeReader(io.LimitReader(contents, member.Size), sum)); err != nil {
			break
		}
		if written = append(written, store.FileContent{SHA256: hex.EncodeToString(sum.Sum(nil)), Size: size}); size != member.Size {
			err = errors.New("the file changed while it was unpacked: try again")
			break
		}
	}
	contents.CloseWithError(err)
	if failure := <-ended; err == nil {
		err = failure
	}
	if err == nil {
		err = record(written)
	}
	if err != nil {
		for _, member := range members[:len(written)] {
			_ = root.Erase(member.Path) // what stays is whole, and /undo removes it
		}
	}
	return err
}
