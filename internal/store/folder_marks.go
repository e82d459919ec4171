package store

import "context"

// FolderMark describes the file by which nodes recognise a folder that they must share. Its JSON is a stored format.
type FolderMark struct {
	// Token is random, and is what the file says.
	Token string `json:"token"`
	// Inode and Changed, in Unix nanoseconds, tell the file from a copy of it.
	Inode   uint64 `json:"inode"`
	Changed int64  `json:"changed"`
}

// FolderMarks returns the mark of each folder that has one.
func (s *Store) FolderMarks(ctx context.Context) (map[string]FolderMark, error) {
	marks := map[string]FolderMark{}
	err := s.Read(ctx).Each(func(row Scanner) error {
		var folder string
		var mark FolderMark
		err := row.Scan(&folder, AsJSON(&mark))
		marks[folder] = mark
		return err
	}, `SELECT folder, body FROM folder_marks`)
	return marks, err
}

// SetFolderMark records a folder's new mark.
func (s *Store) SetFolderMark(ctx context.Context, folder string, mark FolderMark) error {
	_, err := s.WriteOne(ctx, `INSERT INTO folder_marks (folder, body) VALUES ($1, $2) ON CONFLICT (folder) DO UPDATE SET body = $2`, folder, AsJSON(mark))
	return err
}
