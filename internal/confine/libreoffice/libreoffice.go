// Package libreoffice converts office files with LibreOffice, in the shell's jail: without a
// network, without macros, and with no file but the one. Its errors are fit for a model.
package libreoffice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
)

const (
	timeout                       = 2 * time.Minute
	memoryMB, tmpMB, maxProcesses = 2048, 512, 256
	maxFileBytes                  = 128 << 20

	// script sends the result to its output, so that no folder of the host is lent. Its exit code is that of cat, which finds nothing after a failure.
	script = `mkdir -p /tmp/profile/user && cp /in/settings.xcu /tmp/profile/user/registrymodifications.xcu &&
"$SOFFICE" -env:UserInstallation=file:///tmp/profile --headless --norestore --nolockcheck --convert-to "$TO" --outdir /tmp/out /in/file.* >/dev/null 2>&1
cat /tmp/out/file.* 2>/dev/null`

	// settings switch macros off, and keep the values that a workbook has stored, since an older LibreOffice lacks Excel's newer functions.
	settings = `<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting"><prop oor:name="DisableMacrosExecution"><value>true</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Security/Scripting"><prop oor:name="MacroSecurityLevel"><value>3</value></prop></item>
<item oor:path="/org.openoffice.Office.Calc/Formula/Load"><prop oor:name="OOXMLRecalcMode"><value>1</value></prop></item>
</oor:items>`

	// fontSettings stand in the simplified forms of Chinese characters for a font that is missing. Left alone, fontconfig takes the Japanese ones.
	fontSettings = `<fontconfig><include>/etc/fonts/fonts.conf</include>
<match><edit name="family" mode="append" binding="weak"><string>Noto Sans CJK SC</string></edit></match>
<selectfont><rejectfont><pattern><patelt name="family"><string>Noto Sans CJK JP</string></patelt></pattern></rejectfont>
<rejectfont><pattern><patelt name="family"><string>Noto Serif CJK JP</string></patelt></pattern></rejectfont></selectfont></fontconfig>`

	// Advice tells an operator what to install.
	Advice = "Install bubblewrap, libreoffice-writer, libreoffice-calc and libreoffice-impress, or use the full container image."
)

// running caps the conversions of the whole process, since each takes some hundred megabytes.
var running = child.NewSlots(max(2, runtime.NumCPU()/2), 1)

// Program is LibreOffice on this machine, if it is there. It is safe for concurrent use, and a nil one is not installed.
type Program struct{ jail *jail.OnDemand }

// New starts nothing. private holds the files and folders that LibreOffice must not see.
func New(private []string) *Program {
	return &Program{jail.NewOnDemand(func() jail.Options {
		options := jail.Options{Private: private, MemoryMB: memoryMB, TmpMB: tmpMB, MaxProcesses: maxProcesses}
		if folder := filepath.Dir(installation()); filepath.Dir(folder) == "/opt" {
			options.Mounts = []string{folder}
		}
		return options
	})}
}

// installation returns the folder of LibreOffice's programs, as distributions and its makers lay it out, or "".
func installation() string {
	found, _ := filepath.Glob("/opt/libreoffice*/program/soffice") // the pattern is valid
	for _, name := range append([]string{"/usr/bin/soffice", "/usr/local/bin/soffice"}, found...) {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			return filepath.Dir(target)
		}
	}
	return ""
}

// Installed reports whether the machine has LibreOffice at all.
func Installed() bool { return installation() != "" }

// Check says why LibreOffice cannot run here, as a *jail.Unavailable, or returns nil.
func (p *Program) Check(ctx context.Context) error {
	_, err := p.open(ctx)
	return err
}

// open remembers no failure, so that what is installed later works at once.
func (p *Program) open(ctx context.Context) (*jail.Jail, error) {
	if p == nil || !Installed() {
		return nil, &jail.Unavailable{Reason: "it is not installed", Advice: Advice}
	}
	return p.jail.Open(ctx)
}

// Missing names the parts of LibreOffice that are not installed, by their packages.
func Missing() (packages []string) {
	for _, f := range families {
		if !f.installed() {
			packages = append(packages, f.pack)
		}
	}
	return packages
}

func (f family) installed() bool {
	_, err := os.Stat(filepath.Join(installation(), "..", "share", "registry", f.registry))
	return err == nil
}

// ErrUnavailable starts the error of a conversion on a machine that cannot do it.
var ErrUnavailable = errors.New("this needs LibreOffice")

// Convert returns a file, which has the given name, in the format of an ending: ".pdf", or what Modern gives.
func (p *Program) Convert(ctx context.Context, person child.Person, name string, file io.Reader, ending string) ([]byte, error) {
	from, err := checkFormats(name, ending)
	if err != nil {
		return nil, err
	}
	sandbox, err := p.open(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && (p == nil || !Installed()):
		return nil, fmt.Errorf("%w, which the operator has not installed (with bubblewrap)", ErrUnavailable)
	case err != nil: // its reason may name the host's paths
		return nil, fmt.Errorf("%w, whose sandbox does not work here: `skillgate doctor` tells the operator what to do", ErrUnavailable)
	case !from.installed():
		return nil, fmt.Errorf("%w's package %s, which the operator has not installed", ErrUnavailable, from.pack)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > maxFileBytes:
		return nil, fmt.Errorf("LibreOffice takes files of up to %d MB", maxFileBytes>>20)
	case !startsAs(name, content): // LibreOffice would print its bytes as text
		return nil, errUnreadable
	}
	queued, cancel := context.WithTimeoutCause(ctx, timeout, child.ErrBusy)
	defer cancel()
	release, err := running.Wait(queued, person)
	if err != nil {
		return nil, err
	}
	defer release()
	converted, err := run(ctx, sandbox, "/in/file"+endingOf(name), content, ending)
	// LibreOffice makes an empty workbook of some .xlsb files. The names of their parts show that the text is gone.
	if err == nil && ending == ".xlsx" && bytes.Contains(content, []byte("xl/sharedStrings.bin")) && !bytes.Contains(converted, []byte("xl/sharedStrings.xml")) {
		return nil, errors.New("LibreOffice cannot read the cells of this .xlsb file: ask the sender to save it as .xlsx")
	}
	return converted, err
}

var errUnreadable = errors.New("LibreOffice could not open the file: it is damaged, has a password, or is not what its name says")

func run(ctx context.Context, sandbox *jail.Jail, name string, content []byte, ending string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took longer than %s", timeout))
	defer cancel()
	var result boundedBuffer
	code, err := sandbox.Run(ctx, jail.Command{
		Script: script, Env: []string{"SOFFICE=" + filepath.Join(installation(), "soffice"), "TO=" + ending[1:], "FONTCONFIG_FILE=/in/fonts.conf"},
		Files:        map[string][]byte{name: content, "/in/settings.xcu": []byte(settings), "/in/fonts.conf": []byte(fontSettings)},
		MaxFileBytes: maxFileBytes, Output: &result,
	})
	switch {
	case errors.Is(err, jail.ErrStart):
		slog.Error("LibreOffice's sandbox could not be started", "error", err)
		return nil, errors.New("LibreOffice could not be started just now: try again")
	case err != nil:
		return nil, fmt.Errorf("LibreOffice was stopped, since %w", err)
	case code != 0 || len(result.content) == 0:
		return nil, errUnreadable
	}
	return result.content, nil
}

// boundedBuffer fails past maxFileBytes, which ends the command that writes.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if len(b.content)+len(more) > maxFileBytes {
		return 0, bytes.ErrTooLarge
	}
	b.content = append(b.content, more...)
	return len(more), nil
}
