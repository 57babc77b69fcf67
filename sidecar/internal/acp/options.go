package acp

import (
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/question"
)

var cancelledPermission = sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}

// options is what a request for permission offers.
type options []sdk.PermissionOption

// shown gives each option its kind. Several that claim to allow once are a choice between them, and
// so is one whose label promises more. Beside an option for this session, one that lasts longer is drastic.
func (offered options) shown() (shown []question.Option) {
	drastic := regexp.MustCompile(`(?i)\b(bypass|yolo|auto mode|clear context|all .*server tools)\b`).MatchString
	lasting := regexp.MustCompile(
		`(?i)\b(always|auto(matically)?|session|remember|don.t ask|(accept|allow) all)\b`).MatchString
	forSession := func(o sdk.PermissionOption) bool {
		return o.Kind == sdk.PermissionOptionKindAllowAlways &&
			(strings.Contains(o.Name, "this session") || strings.Contains(o.Name, "for session"))
	}
	for i, o := range offered {
		option := question.Option{Label: o.Name, Kind: question.Choice}
		switch o.Kind {
		case sdk.PermissionOptionKindAllowOnce:
			alone := offered.first(o.Kind) == i && offered[i+1:].first(o.Kind) < 0
			if alone && !lasting(o.Name) && !drastic(o.Name) {
				option.Kind = question.Once
			}
		case sdk.PermissionOptionKindAllowAlways:
			option.Kind = question.Always
			option.Drastic = drastic(o.Name) || !forSession(o) && slices.ContainsFunc(offered, forSession)
		case sdk.PermissionOptionKindRejectOnce:
			option.Kind = question.Deny
		case sdk.PermissionOptionKindRejectAlways:
			option.Kind, option.Drastic = question.Deny, true
		}
		shown = append(shown, option)
	}
	return shown
}

// response never denies for good unless that option was picked. Cancelling denies only this once.
func (offered options) response(reply question.Reply) sdk.RequestPermissionResponse {
	pick := offered.first(sdk.PermissionOptionKindRejectOnce)
	if len(reply.Picks) > 0 {
		pick = reply.Picks[0]
	} else if pick < 0 {
		return cancelledPermission
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(offered[pick].OptionId)}
}

func (offered options) first(kind sdk.PermissionOptionKind) int {
	return slices.IndexFunc(offered, func(o sdk.PermissionOption) bool { return o.Kind == kind })
}
