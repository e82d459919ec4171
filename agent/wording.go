package agent

// Wording is a reason that is worded before its reader is known, and so in each language. The model, the log
// and the command line get the English. What another program or an earlier release worded has no Chinese.
type Wording struct{ En, Zh string }

// In returns the Chinese for "zh", if there is one, and otherwise the English.
func (w Wording) In(language string) string {
	if language == "zh" && w.Zh != "" {
		return w.Zh
	}
	return w.En
}

// IsZero reports whether there is no reason.
func (w Wording) IsZero() bool { return w.En == "" }

func (w Wording) String() string { return w.En }

// MarshalText makes it a plain string in JSON.
func (w Wording) MarshalText() ([]byte, error) { return []byte(w.En), nil }

// UnmarshalText reads what MarshalText wrote.
func (w *Wording) UnmarshalText(text []byte) error {
	*w = Wording{En: string(text)}
	return nil
}
