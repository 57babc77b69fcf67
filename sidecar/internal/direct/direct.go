// Package direct keeps the Go scheduler out of a key's way to the program and
// back. An ordinary read or write wakes the runtime's monitor thread, which on an
// idle machine takes longer than the call itself.
package direct
