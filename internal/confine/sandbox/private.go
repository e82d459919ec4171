package sandbox

import (
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"skillgate/agent"
)

// PrivateName is the top folder for the files that results have saved for some speakers only.
// Each folder in it is named for a source, and opens only to a call that may see that source.
const PrivateName = "@private"

// ErrPrivate refuses a path in PrivateName.
var ErrPrivate = errors.New("path is private: a file in " + PrivateName + "/ opens only by the path that its result gave, " +
	"to a speaker who could have fetched it, and not to a background job")

// PrivateFolder returns the folder for a source's files. Its name is a stored format: the
// group, and then the platform and id of the person if it is their own account.
func PrivateFolder(source agent.Source) string {
	name := source.Group
	if source.OwnAccount || source.Group == "" {
		name += "::" + strings.Replace(source.Person, ":", "::", 1)
	}
	return PrivateName + "/" + FolderName(agent.SessionID(name))
}

// sourceOfFolder reads a name that PrivateFolder wrote. Any other is that of no group, and so opens to nobody.
func sourceOfFolder(name string) agent.Source {
	group, person, own := strings.Cut(name, "+")
	group, _ = url.PathUnescape(group)
	person, _ = url.PathUnescape(strings.Replace(person, "+", ":", 1))
	return agent.Source{Group: group, Person: person, OwnAccount: own}
}

// privatePart reports whether a clean, relative path is in PrivateName, and names its folder there.
func privatePart(name string) (folder string, private bool) {
	top, rest, _ := strings.Cut(name, "/")
	folder, _, _ = strings.Cut(rest, "/")
	return folder, strings.EqualFold(top, PrivateName)
}

// checkPrivate refuses a place in PrivateName that the root's call may not reach. No link leads into that
// folder or out of it, for any root, so a path that was allowed cannot come to mean another person's file.
func (r *Root) checkPrivate(place Place) error {
	folder, named := privatePart(place.Name)
	_, reached := privatePart(place.Target)
	switch {
	case !named && !reached:
		return nil
	case place.Name != place.Target, r.reach != nil && (folder == "" || !r.reach.Open(sourceOfFolder(folder))):
		return ErrPrivate
	}
	return nil
}

// hidesFromWalk reports whether a walk must pass over an entry of PrivateName. Deeper ones follow their folder.
func (r *Root) hidesFromWalk(name string) bool {
	return r.reach != nil && strings.EqualFold(path.Dir(name), PrivateName) && !r.reach.Open(sourceOfFolder(path.Base(name)))
}

// PrivateFolders is for a program that is leased the root, and that no check of ours stands before. If
// exists is set, PrivateName must be hidden from it, apart from the folders in open.
func (r *Root) PrivateFolders() (open []string, exists bool) {
	dir := filepath.Join(r.dir, PrivateName)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil, false
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed stays hidden
	for _, entry := range entries {
		if name := PrivateName + "/" + entry.Name(); entry.IsDir() && !r.hidesFromWalk(name) {
			open = append(open, name)
		}
	}
	return open, true
}
