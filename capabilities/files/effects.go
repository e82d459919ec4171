package files

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// changing declares a tool that changes the file at its argument "path". A change under
// @skills/ reaches other chats as the operator's word, so it acts elsewhere.
func (t tools) changing(tool capabilities.Tool, yields capabilities.Yield) capabilities.Tool {
	inChat := tool.Changing(t.Sandbox, yields, "path").Effect
	tool.Effect = func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
		if namesSkillFile(arguments) && privileged(caller) {
			return capabilities.Effect{Kind: capabilities.ActsElsewhere, Yields: yields}
		}
		return inChat(ctx, caller, arguments)
	}
	return tool
}

// readEffect trusts the links of a file only while it is as a person sent it. The model may have written any other.
func (t tools) readEffect(ctx context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
	if namesSkillFile(arguments) {
		return capabilities.Effect{Kind: capabilities.InChat, Yields: capabilities.OperatorText}
	}
	path, begun := capabilities.StringArgument(arguments, "path"), time.Now()
	return capabilities.Effect{
		Kind: capabilities.InChat, Yields: capabilities.OutsideLinks,
		Authentic: func() bool { return t.isAsSent(ctx, caller, path, begun) },
	}
}

// isAsSent reports whether a file has the content of one that a person sent, and has not been written since a time.
func (t tools) isAsSent(ctx context.Context, caller agent.Caller, path string, since time.Time) bool {
	file, err := t.Sandbox.ForCaller(caller).Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := t.sumIfSent(ctx, caller, file)
	if sum == nil || file.ModTime().After(since) {
		return false
	}
	theirs, _ := t.Store.SentByPerson(ctx, caller.Session, sum) // in doubt, following its links asks
	return theirs
}

// sumIfSent returns a file's SHA-256, unless its size shows that nobody has sent it.
func (t tools) sumIfSent(ctx context.Context, caller agent.Caller, file *sandbox.File) []byte {
	sent, err := t.Store.SentFiles(ctx, caller.Session)
	if err == nil && !slices.ContainsFunc(sent, func(f store.SentFile) bool { return f.Size == file.Size() }) {
		return nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, file.Size())); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
