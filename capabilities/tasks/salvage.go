package tasks

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// lastRowsWait lets a stopped task store the rows that the model has just given.
const lastRowsWait = time.Second

var rowsSoFar = phrase.Phrase{
	En: "Task %d had read %d of %d files. Here are its rows so far. They are not saved among this chat's files.",
	Zh: "任务 %d 已读取 %d / %d 个文件。这是目前得到的各行，未保存到本会话的文件中。",
}

// leftRows goes with the message whose turn sends a stopped task's table. Its JSON is a stored format.
type leftRows struct {
	TaskID int64  `json:"task_id"`
	Table  *table `json:"table"`
}

// salvage queues for the chat what a task that was cut off had gathered: the answers to its questions, or its rows.
func salvage(tx *store.Tx, turn *store.Turn) error {
	goal := turn.Messages[0]
	if goal.Origin != taskOrigin {
		return nil
	}
	if d, _ := detailOf(goal); d.Table != nil {
		encoded, _ := json.Marshal(leftRows{turn.ID, d.Table}) // it has only text and a number
		return tx.Queue(store.Incoming{
			Key: fmt.Sprint("task:rows:", turn.ID), Session: turn.Session, From: goal.From, At: goal.At, ReceivedAt: tx.Now,
			HoldUntil: tx.Now.Add(lastRowsWait), Origin: rowsOrigin, Detail: encoded, OwnHistory: true,
		})
	}
	told, err := tx.Told(turn.Session, turn.ID, false)
	if err != nil {
		return err
	}
	return passOn(tx, told)
}

// rowsTurn sends those rows, without the model. It writes no file, since a task that was started in the stopped one's place may have.
func (t tasks) rowsTurn(turn bots.Turn) (bots.Origin, error) {
	var left leftRows
	err := json.Unmarshal(turn.Message.Detail, &left)
	r := run{tasks: t, turn: turn, id: left.TaskID, table: left.Table}
	return bots.Origin{Origin: agent.Origin{Unattended: true}, NotifiesSpeaker: true, Check: r.sendRows}, err
}

func (r run) sendRows(ctx context.Context) (*store.Ending, error) {
	ending := &store.Ending{Outcome: store.Quiet, Commit: func(tx *store.Tx, _ bool) error {
		return removeFiles(tx, r.turn.Message.Session, r.id)
	}}
	files, err := r.files(ctx)
	if err != nil || !slices.ContainsFunc(files, file.hasCells) {
		return ending, err
	}
	ext := path.Ext(r.table.SaveAs)
	r.table.SaveAs = strings.TrimSuffix(r.table.SaveAs, ext) + "-partial" + ext
	notice := r.turn.Notice(rowsSoFar, r.id, countRead(files), len(files))
	attached := notice
	attached.Kind, attached.Markdown = "", ""
	attached.File, attached.Content, err = r.render(ctx, files)
	ending.Outcome, ending.Replies = store.Answered, []store.Outgoing{notice, attached}
	return ending, err
}
