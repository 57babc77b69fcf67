package wire

import "errors"

// Fits refuses an answer that names another question than the status has.
func (a Answer) Fits(status Status) error {
	if !a.Since.IsZero() && (a.Question != status.Question || !a.Since.Equal(status.Since)) {
		return errors.New("the question changed before it could be answered")
	}
	return nil
}
