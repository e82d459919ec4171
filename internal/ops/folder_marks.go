package ops

import (
	"context"

	"skillgate/internal/store"
)

// folderMark describes the file by which nodes recognise a folder that they must share. Its JSON is a stored format.
type folderMark struct {
	// Token is random, and is what the file says.
	Token string `json:"token"`
	// Inode and Changed, in Unix nanoseconds, tell the file from a copy of it.
	Inode   uint64 `json:"inode"`
	Changed int64  `json:"changed"`
}

// folderMarks returns the mark of each folder that has one.
func (o Operator) folderMarks(ctx context.Context) (map[string]folderMark, error) {
	marks := map[string]folderMark{}
	err := o.Store.Read(ctx).Each(func(row store.Scanner) error {
		var folder string
		var mark folderMark
		err := row.Scan(&folder, store.AsJSON(&mark))
		marks[folder] = mark
		return err
	}, `SELECT folder, body FROM folder_marks`)
	return marks, err
}

// setFolderMark records a folder's new mark.
func (o Operator) setFolderMark(ctx context.Context, folder string, mark folderMark) error {
	_, err := o.Store.WriteOne(ctx, `INSERT INTO folder_marks (folder, body) VALUES ($1, $2) ON CONFLICT (folder) DO UPDATE SET body = $2`, folder, store.AsJSON(mark))
	return err
}
