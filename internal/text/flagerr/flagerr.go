// Package flagerr marks an error as being about a flag, so that it can name the config's line if the value came from there.
package flagerr

import "fmt"

// Error is a wrong value of a flag.
type Error struct {
	Flag string // its long name, without the dashes
	rest error  // what follows the name
}

// Wrap reads "--flag: err".
func Wrap(flag string, err error) error { return &Error{Flag: flag, rest: fmt.Errorf(": %w", err)} }

// New reads "--flag text", as in "--speed must be above 0".
func New(flag, text string) error { return &Error{Flag: flag, rest: fmt.Errorf(" %s", text)} }

func (e *Error) Error() string { return "--" + e.AsKey() }

// AsKey words the error for the config, whose keys have no dashes.
func (e *Error) AsKey() string { return e.Flag + e.rest.Error() }

func (e *Error) Unwrap() error { return e.rest }
