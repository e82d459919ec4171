package console

import (
	"errors"
	"fmt"

	"skillgate/internal/eval"
)

// downloadCase sends a turn as a case for `skillgate eval`.
func downloadCase(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	turn := number(v.query("turn"))
	text, err := eval.SaveTurn(v.ctx, v.ops.Store, chat.Session, turn, hideSecrets)
	if errors.Is(err, eval.ErrNoSuchTurn) {
		return v.notFound()
	} else if err != nil {
		return err
	}
	if err := v.audit(chat.Session, actionExport, fmt.Sprint("turn ", turn)); err != nil {
		return err
	}
	v.startDownload(fmt.Sprintf("turn-%d.yaml", turn), "application/yaml")
	_, _ = v.w.Write(text) // the visitor may have left
	return nil
}
