package sidecar

import "github.com/berth/berth/sidecar/internal/review"

// The types of "berth review".
type (
	// ReviewFolder is [review.Folder].
	ReviewFolder = review.Folder
	// ReviewRequest is [review.Request].
	ReviewRequest = review.Request
	// ReviewChanges is [review.Changes].
	ReviewChanges = review.Changes
	// HunkRevert is [review.Revert].
	HunkRevert = review.Revert
	// RevertedHunk is [review.Reverted].
	RevertedHunk = review.Reverted
	// HunkRestore is [review.Restore].
	HunkRestore = review.Restore
)

// LargestReview is the most bytes that a review's patch may have.
const LargestReview = review.LargestPatch

// The work of "berth review" on a pane's machine.
var (
	ReadReview  = review.Read
	RevertHunk  = review.RevertHunk
	RestoreHunk = review.RestoreHunk
)
