package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"skillgate/internal/text/plaintext"
)

// RecordsFolder has a file ID.json for each installed skill. It is outside the skills' own folders, which chats and commands can read.
const RecordsFolder = ".installed"

const (
	skillFile        = "SKILL.md"
	maxDocumentBytes = 256 << 10
	// maxNesting is how many folders deep a skill may lie, and maxSearched how many are searched for more.
	maxNesting  = 6
	maxSearched = 200
	// retryProblemsAfter is how long the result of a failed read is kept. Its cause, such as a lack of file descriptors, may pass
	// without any file changing.
	retryProblemsAfter = 10 * time.Second
)

// Folder follows the skills folder, whoever changes it. It outlives config
// reloads, because it remembers the last good skills_list.json.
type Folder struct {
	dir      string
	scanning sync.Mutex
	last     atomic.Pointer[contents]
}

// NewFolder follows dir, which need not exist yet.
func NewFolder(dir string) *Folder {
	return &Folder{dir: dir}
}

// contents is what one scan found. It never changes afterwards.
type contents struct {
	skills   []Skill
	problems []Problem
	list     list     // the last good one
	broken   *Problem // why list is not the one on disk
	stamps   []stamp
	scanned  time.Time
}

func (c *contents) fresh() bool {
	return (len(c.problems) == 0 || time.Since(c.scanned) < retryProblemsAfter) &&
		!slices.ContainsFunc(c.stamps, stamp.changed)
}

// current returns the folder's contents. It scans again only if something that the last scan looked at has changed.
func (f *Folder) current() *contents {
	if last := f.last.Load(); last != nil && last.fresh() {
		return last
	}
	f.scanning.Lock()
	defer f.scanning.Unlock()
	s := scan{dir: f.dir, contents: &contents{scanned: time.Now()}}
	if last := f.last.Load(); last != nil {
		if last.fresh() {
			return last // another caller scanned while this one waited
		}
		s.list = last.list
	}
	s.run()
	f.last.Store(s.contents)
	return s.contents
}

// scan is one reading of the folder. It reads through root, which no path or
// link can leave.
type scan struct {
	*contents
	dir  string
	root *os.Root
}

func (s *scan) run() {
	s.watch(".")
	root, err := os.OpenRoot(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		s.list = list{}
		return
	}
	if err != nil {
		s.broken = &Problem{File: ".", Cause: "the skills folder cannot be opened: " + cause(err)}
		s.problems = append(s.problems, *s.broken)
		return
	}
	defer root.Close()
	s.root = root
	s.readList()
	s.readFolders()
}

func (s *scan) readList() {
	s.watch(listFile)
	if loaded, broken := loadList(s.root); broken == nil {
		s.list = loaded
	} else {
		s.broken = broken
		s.problems = append(s.problems, *broken)
	}
	for _, item := range s.list.items {
		if err := s.addEntry(item); err != nil {
			s.problems = append(s.problems, Problem{File: listFile, Line: item.line, SkillID: item.ID, Cause: err.Error()})
		}
	}
}

func (s *scan) addEntry(item listItem) error {
	if item.fault != nil {
		return item.fault
	}
	skill := Skill{Entry: item.Entry, Origin: FromList}
	skill.File = path.Clean(skill.File)
	var err error
	if skill.Document, err = s.readDocument(skill.File); err != nil {
		return fmt.Errorf("%s: %w", skill.File, err)
	}
	return s.add(skill)
}

// readFolders looks for skills level by level, so that of two with one name the higher wins.
// A folder that is no skill is searched, as a cloned repository must be.
func (s *scan) readFolders() {
	children, err := fs.ReadDir(s.root.FS(), ".")
	if err != nil {
		s.problems = append(s.problems, Problem{File: ".", Cause: cause(err)})
	}
	queue, searched := subfolders(".", children), 0
	for ; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		file, children, err := s.findSkillFile(folder)
		if err == nil && file != "" {
			err = s.addFolder(file)
		}
		if err != nil {
			s.problems = append(s.problems, Problem{File: cmp.Or(file, folder), SkillID: path.Base(folder), Cause: cause(err)})
		}
		below := subfolders(folder, children)
		if file != "" || len(below) == 0 || strings.Count(folder, "/") == maxNesting-1 {
			continue
		}
		if searched++; searched <= maxSearched {
			queue = append(queue, below...)
		} else if searched == maxSearched+1 {
			s.problems = append(s.problems, Problem{File: folder, Cause: fmt.Sprintf(
				"not searched for skills, as %d other folders were: install the skills with `skillgate skill install`", maxSearched)})
		}
	}
}

// subfolders follows links only at the top, so the search cannot go in a circle.
func subfolders(folder string, children []fs.DirEntry) (paths []string) {
	for _, child := range children {
		if !isClutter(child.Name()) && (child.IsDir() || folder == "." && child.Type() == fs.ModeSymlink) {
			paths = append(paths, path.Join(folder, child.Name()))
		}
	}
	return paths
}

// findSkillFile returns the path of a folder's SKILL.md, in any letter case, or else what the folder holds.
func (s *scan) findSkillFile(folder string) (file string, children []fs.DirEntry, err error) {
	s.watch(folder)
	usual := path.Join(folder, skillFile)
	if _, err := s.root.Stat(usual); err == nil {
		return usual, nil, nil
	}
	if info, err := s.root.Stat(folder); err != nil || !info.IsDir() {
		return "", nil, err
	}
	children, err = fs.ReadDir(s.root.FS(), folder)
	for _, child := range children {
		if strings.EqualFold(child.Name(), skillFile) {
			return path.Join(folder, child.Name()), nil, nil
		}
	}
	for _, child := range children {
		name := path.Join(folder, child.Name())
		if upper := strings.ToUpper(child.Name()); (strings.HasPrefix(upper, "SKILL.MD.") || upper == "SKILL.TXT") && !s.loaded(name) {
			return name, nil, errors.New("the file must be named " + skillFile + ": rename it")
		}
	}
	return "", children, err
}

func (s *scan) loaded(file string) bool {
	return slices.ContainsFunc(s.skills, func(skill Skill) bool { return skill.File == file })
}

func (s *scan) addFolder(file string) error {
	id, nested := path.Base(path.Dir(file)), strings.Count(file, "/") > 1
	if slices.ContainsFunc(s.skills, func(listed Skill) bool { return listed.File == file && (nested || listed.ID == id) }) {
		return nil
	}
	skill, err := s.readSkillFile(file)
	if err != nil {
		return err
	}
	if err := checkID(id); err != nil {
		return fmt.Errorf("the folder's name is the skill's id, and %w", err)
	}
	if !slices.ContainsFunc(s.skills, func(other Skill) bool { return other.Origin == FromFolder }) {
		s.watch(RecordsFolder) // each turn checks what is watched, so not before a skill could have a record
	}
	_, err = s.root.Stat(path.Join(RecordsFolder, id+".json"))
	skill.ID, skill.installed = id, err == nil && !nested
	return s.add(skill)
}

func (s *scan) readSkillFile(file string) (Skill, error) {
	text, err := s.readDocument(file)
	if err != nil {
		return Skill{}, err
	}
	skill, err := parseSkillFile(text)
	if err != nil {
		return Skill{}, err
	}
	skill.File, skill.Origin = file, FromFolder
	s.survey(&skill)
	return skill, nil
}

func (s *scan) add(skill Skill) error {
	if i := slices.IndexFunc(s.skills, func(other Skill) bool { return other.ID == skill.ID }); i >= 0 && s.skills[i].Origin == FromFolder {
		return fmt.Errorf("%w: %s already has it", errDuplicate, s.skills[i].File)
	} else if i >= 0 {
		return fmt.Errorf("%w: an entry of %s already has it", errDuplicate, listFile)
	}
	if len(s.skills) == maxSkills {
		return fmt.Errorf("the folder already holds %d skills, which is the limit", maxSkills)
	}
	skill.Summary = oneLine(skill.Summary)
	if utf8.RuneCountInString(skill.Summary) > maxSummaryRunes {
		skill.Summary = plaintext.Fit(skill.Summary, maxSummaryRunes)
		skill.Notes = append(skill.Notes, fmt.Sprintf("its summary was cut to %d characters", maxSummaryRunes))
	}
	s.skills = append(s.skills, skill)
	return nil
}

func (s *scan) readDocument(name string) (string, error) {
	s.watch(name)
	data, err := readFile(s.root, name, maxDocumentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errNoFile
	}
	if err != nil {
		return "", errors.New(cause(err))
	}
	return decodeText(data)
}

// watch records a file's state for the next check. Call it before reading the file, so that a change between the two is seen next
// time.
func (s *scan) watch(name string) {
	s.stamps = append(s.stamps, newStamp(s.dir, name))
}
