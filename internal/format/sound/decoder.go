// Package sound cuts the sound of any recording into parts that a transcriber takes, with ffmpeg in a jail.
package sound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
)

const (
	// maxLength is the longest recording.
	maxLength = 5 * time.Hour
	// stallTimeout is how long ffmpeg may give no sound, or wait for its turn.
	stallTimeout = 2 * time.Minute
)

// script prints the first sound track as plain samples. The recording is copied into the jail's memory, since many formats
// need seeking. Its length is checked first, so that nothing is paid for; where it is not stated, Cut counts.
const script = `cat >/tmp/in || exit 1
exec 2>/dev/null
seconds=$(%[1]sffprobe -v error -show_entries format=duration -of csv=p=0 /tmp/in) || exit 1
[ "${seconds%%%%.*}" -gt %[2]d ] && exit %[3]d
exec %[1]sffmpeg -nostdin -v error -threads 1 -i /tmp/in -map 0:a:0 -ac 1 -ar %[4]d -f s16le -`

const tooLongCode = 90

var (
	// ErrUnavailable means that the jail cannot be had. Nothing of the recording has been read.
	ErrUnavailable = errors.New("ffmpeg cannot run here")
	errTooLong     = fmt.Errorf("the recording is longer than %.0f hours", maxLength.Hours())
	errNoSound     = errors.New("the file has no sound that can be read: it is no recording, is damaged, or has no sound track")
	errStalled     = errors.New("the recording takes too long to decode")
)

// Decoder is the installed ffmpeg. It is safe for concurrent use.
type Decoder struct {
	folder       string
	maxFileBytes int64
	jail         *jail.OnDemand
	slots        *child.Slots
}

// Find starts nothing. private holds what ffmpeg must not see. Its error says why there can be no decoder here.
func Find(private []string, maxFileBytes int64) (*Decoder, error) {
	program, err := jail.Find("ffmpeg", "/usr/bin/ffmpeg", "/usr/local/bin/ffmpeg")
	if err != nil {
		return nil, err
	}
	atOnce := max(4, runtime.GOMAXPROCS(0))
	return &Decoder{
		folder: strings.TrimSuffix(program, "ffmpeg"), maxFileBytes: maxFileBytes, slots: child.NewSlots(atOnce, atOnce/2),
		jail: jail.NewOnDemand(func() jail.Options {
			return jail.Options{Private: private, MemoryMB: 1024, TmpMB: int(maxFileBytes>>20) + 2, MaxProcesses: 256}
		}),
	}, nil
}

// Version runs ffmpeg in its jail, for doctor.
func (d *Decoder) Version(ctx context.Context) (string, error) {
	var output strings.Builder
	code, err := d.jail.Run(ctx, jail.Command{Script: d.folder + "ffmpeg -version && " + d.folder + "ffprobe -version", Output: &output})
	if err == nil && code != 0 {
		err = fmt.Errorf("ffmpeg or ffprobe does not start in the sandbox: %.300s", output.String())
	}
	version, _, _ := strings.Cut(output.String(), " Copyright")
	return version, err
}

// Cut hands a recording's parts to take, in order, and stops at its first error. Decoding waits for take,
// so memory does not grow with the length. Its errors are fit for a model.
func (d *Decoder) Cut(ctx context.Context, person child.Person, recording io.Reader, take func(Part) error) error {
	waiting, stopWaiting := context.WithTimeoutCause(ctx, stallTimeout, errors.New("too many recordings are being transcribed: try again"))
	defer stopWaiting()
	release, err := d.slots.Wait(waiting, person)
	if err != nil {
		return err
	}
	defer release()
	// The system's pipe keeps what ffmpeg wrote last, however long after its exit that is read.
	samples, output, err := os.Pipe()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	ended := &exit{done: make(chan struct{})}
	go func() {
		defer close(ended.done)
		defer output.Close()
		ended.err = d.decode(ctx, recording, output)
	}()
	stall := time.AfterFunc(stallTimeout, func() { stop(errStalled) })
	err = split(io.MultiReader(samples, ended), func(part Part) error {
		stall.Stop()
		defer stall.Reset(stallTimeout)
		return take(part)
	})
	stall.Stop()
	stop(nil)
	samples.Close()
	<-ended.done
	return err
}

// exit is an empty reader that ends as ffmpeg did.
type exit struct {
	done chan struct{}
	err  error
}

func (e *exit) Read([]byte) (int, error) {
	<-e.done
	return 0, cmp.Or(e.err, io.EOF)
}

func (d *Decoder) decode(ctx context.Context, recording io.Reader, samples io.Writer) error {
	code, err := d.jail.Run(ctx, jail.Command{
		Script: fmt.Sprintf(script, d.folder, int(maxLength.Seconds()), tooLongCode, sampleRate), Input: recording, Output: samples, MaxFileBytes: d.maxFileBytes,
	})
	_, unavailable := errors.AsType[*jail.Unavailable](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case unavailable || errors.Is(err, jail.ErrStart):
		slog.Warn("ffmpeg's sandbox could not be started", "error", err)
		return ErrUnavailable
	case err != nil:
		return fmt.Errorf("decoding was stopped, since %w", err)
	case code == tooLongCode:
		return errTooLong
	case code != 0:
		return errNoSound
	}
	return nil
}
