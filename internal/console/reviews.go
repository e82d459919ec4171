package console

import (
	"errors"
	"path"
	"slices"
	"strconv"

	"skillgate/agent"
	"skillgate/feature"
)

// reviewSection is one kind of what the features have waiting for a decision.
type reviewSection struct {
	Name, Title string
	Count       int
	Rows        []titled[feature.Review]
}

// countReviews returns the kinds of which some wait, without their rows.
func countReviews(v *visit) (sections []reviewSection, err error) {
	for _, kind := range v.console.reviews() {
		n, err := kind.Count(v.ctx)
		if err != nil {
			return nil, err
		}
		if n > 0 {
			sections = append(sections, reviewSection{Name: kind.Name, Title: kind.Title.In(v.lang.code), Count: n})
		}
	}
	return sections, nil
}

// listReviews also returns the empty kinds, so that an open page has a place for what arrives.
func listReviews(v *visit) (sections []reviewSection, err error) {
	for _, kind := range v.console.reviews() {
		reviews, listErr := kind.List(v.ctx, v.lang.code, pageSize)
		rows, titlesErr := withTitles(v, reviews, func(r feature.Review) agent.SessionID { return r.Session })
		sections = append(sections, reviewSection{Name: kind.Name, Title: kind.Title.In(v.lang.code), Rows: rows})
		err = errors.Join(err, listErr, titlesErr)
	}
	return sections, err
}

// listUndoable returns the kinds whose decisions have made changes that can be taken back.
func listUndoable(v *visit) (sections []reviewSection, err error) {
	for _, kind := range v.console.reviews() {
		if kind.Undoable == nil {
			continue
		}
		changes, listErr := kind.Undoable(v.ctx, v.lang.code, pageSize)
		rows, titlesErr := withTitles(v, changes, func(r feature.Review) agent.SessionID { return r.Session })
		if err = errors.Join(err, listErr, titlesErr); len(rows) > 0 {
			sections = append(sections, reviewSection{Name: kind.Name, Rows: rows})
		}
	}
	return sections, err
}

// review returns the kind and the id that the path names.
func (v *visit) review() (feature.Reviews, int64, error) {
	kinds := v.console.reviews()
	i := slices.IndexFunc(kinds, func(kind feature.Reviews) bool { return kind.Name == v.r.PathValue("name") })
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if i < 0 || err != nil {
		return feature.Reviews{}, 0, v.notFound()
	}
	return kinds[i], id, nil
}

func decideReview(v *visit) error {
	kind, id, err := v.review()
	if err != nil {
		return err
	}
	sentence, err := kind.Decide(v.ctx, id, v.query("choice"), v.operator, v.lang.code)
	if errors.Is(err, feature.ErrNotWaiting) {
		return v.tooLate()
	} else if err != nil {
		return err
	}
	if v.query("undo") != "" {
		return v.acted("/skills", sentence)
	}
	return v.acted("/waiting", sentence)
}

func downloadReviewedFile(v *visit) error {
	kind, id, err := v.review()
	if err != nil {
		return err
	}
	session, content, err := kind.File(v.ctx, id, v.query("path"))
	if errors.Is(err, feature.ErrNotWaiting) {
		return v.notFound()
	} else if err == nil {
		err = v.audit(session, actionExport, "file")
	}
	if err != nil {
		return err
	}
	v.startDownload(path.Base(v.query("path")), "application/octet-stream")
	_, _ = v.w.Write(content) // the visitor has left
	return nil
}
