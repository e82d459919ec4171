package document

import (
	"os"

	"skillgate/internal/format/ooxml"
)

// OpenOfficeFile is OpenOffice for a file that a job was given.
func OpenOfficeFile(file *os.File) (*ooxml.Package, error) {
	content, err := ooxml.Whole(file)
	if err != nil {
		return nil, err
	}
	return OpenOffice(content)
}
