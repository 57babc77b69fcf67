#compdef berth
# berth's completions for zsh. Neither the line nor a candidate is evaluated.

function _berth {
	local berth=berth line value
	local -a answer described
	builtin whence -p berth >/dev/null || berth=@BERTH@
	answer=("${(@f)$(command "$berth" @REQUEST@ "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
	compset -P 1 '--*='
	case $answer[-1] in
	:0) _files && return ;;
	:16) _files -/ && return ;;
	esac
	for line in "${(@)answer[1,-2]}"; do
		line=${line//\\/\\\\}
		value=${line%%$'\t'*}
		described+=("${value//:/\\:}${${line#"$value"}/$'\t'/:}")
	done
	_describe -V berth described
}

if [[ ${funcstack[1]-} == _berth ]]; then
	_berth "$@" # From a file on fpath.
else
	compdef _berth berth
fi
