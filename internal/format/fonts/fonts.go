// Package fonts finds the fonts that are installed on the machine.
package fonts

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/font/sfnt"
)

// Advice tells an operator how to get a font for Chinese.
const Advice = "install one, such as the package fonts-noto-cjk"

// Chinese is a character that every font for Simplified Chinese has.
const Chinese = '汉'

// preferred are the starts of the file names of plain sans-serif fonts, the best first.
var preferred = []string{
	"notosanscjk-regular", "notosanscjksc-regular", "notosanssc", "sourcehansans", "wqy-microhei", "wqy-zenhei",
	"hiragino sans gb", "stheiti", "droidsansfallback", "notosanscjk", "dejavusans.",
}

// Dirs returns the folders in which Linux and macOS keep fonts. It reads the
// environment, which a child process lacks.
func Dirs() []string {
	dirs := []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".local/share/fonts"), filepath.Join(home, ".fonts"), filepath.Join(home, "Library/Fonts"))
	}
	return dirs
}

// Font is an installed font. It reads from its file until it is closed.
type Font struct {
	*sfnt.Font
	*os.File
}

// Find returns a font that has the character, or nil.
func Find(dirs []string, character rune) *Font { return first(files(dirs), character) }

// Plain returns a sans-serif font that is known to suit labels, or nil.
func Plain(dirs []string) *Font {
	return first(slices.DeleteFunc(files(dirs), func(path string) bool { return rank(path) == len(preferred) }), 'a')
}

func first(paths []string, character rune) *Font {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		if font := faceWith(file, character); font != nil {
			return &Font{font, file}
		}
		file.Close()
	}
	return nil
}

func files(dirs []string) (paths []string) {
	for _, dir := range dirs {
		// The slash follows a folder that is a link. What cannot be read has no fonts to give.
		_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{".ttf", ".otf", ".ttc", ".otc"}, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return paths
}

// rank is a file's place among the preferred, after which all others come.
func rank(path string) int {
	name := strings.ToLower(filepath.Base(path))
	if i := slices.IndexFunc(preferred, func(start string) bool { return strings.HasPrefix(name, start) }); i >= 0 {
		return i
	}
	return len(preferred)
}

// faceWith takes the face for Simplified Chinese from a collection that has one for each region.
func faceWith(file *os.File, character rune) (found *sfnt.Font) {
	collection, err := sfnt.ParseCollectionReaderAt(file)
	if err != nil {
		return nil
	}
	for i := range collection.NumFonts() {
		face, err := collection.Font(i)
		if err != nil || !Draws(face, character) {
			continue
		}
		if family, _ := face.Name(nil, sfnt.NameIDFamily); strings.HasSuffix(family, " SC") {
			return face
		}
		found = cmp.Or(found, face)
	}
	return found
}

// Draws reports whether a font has an outline for the character.
func Draws(font *sfnt.Font, character rune) bool {
	glyph, err := font.GlyphIndex(nil, character)
	if err != nil || glyph == 0 {
		return false
	}
	_, err = font.LoadGlyph(nil, glyph, 1<<10, nil)
	return err == nil
}
