package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// set parses text into a scalar target. Empty text leaves a string's default.
func (d *decoder) set(text string, f field, target reflect.Value) (err error) {
	switch target.Kind() {
	case reflect.String:
		if text != "" {
			text, err = d.check(text, f)
			target.SetString(text)
		}
	case reflect.Bool:
		var on bool
		on, err = parseBool(strings.TrimSpace(text))
		target.SetBool(on)
	default:
		err = setNumber(strings.TrimSpace(text), f, target)
	}
	return err
}

// check applies a field's enum or rule, and returns the text in its usual form.
func (d *decoder) check(text string, f field) (string, error) {
	if enum := f.Tag.Get("enum"); enum != "" {
		text, words := strings.ToLower(strings.TrimSpace(text)), strings.Split(enum, "|")
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("must be exactly one of %s", strings.Join(words, ", "))
		}
		return text, nil
	}
	if name := f.Tag.Get("rule"); name != "" {
		return d.rules[name](strings.TrimSpace(text))
	}
	return text, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func setNumber(text string, f field, target reflect.Value) error {
	number, err := parseNumber(text, target.Type())
	if err != nil {
		return err
	}
	if least, err := parseNumber(f.Tag.Get("min"), target.Type()); err == nil && number < least {
		return fmt.Errorf("must be at least %s", f.Tag.Get("min"))
	}
	if most, err := parseNumber(f.Tag.Get("max"), target.Type()); err == nil && number > most {
		return fmt.Errorf("must be at most %s", f.Tag.Get("max"))
	}
	if number >= math.MaxInt64 {
		return errors.New("is too large")
	}
	target.Set(reflect.ValueOf(number).Convert(target.Type()))
	return nil
}

func parseNumber(text string, t reflect.Type) (float64, error) {
	if t == reflect.TypeFor[time.Duration]() {
		duration, err := time.ParseDuration(strings.ToLower(text))
		if err != nil {
			return 0, errors.New("must be a duration with a unit of ms, s, m or h, such as 90s or 168h")
		}
		return float64(duration), nil
	}
	if t.Kind() == reflect.Float64 {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) {
			return 0, errors.New("must be a number, such as 0.7")
		}
		return number, nil
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil {
		return 0, errors.New("must be a whole number, without a unit, point or comma")
	}
	return float64(number), nil
}
