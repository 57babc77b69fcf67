# berth's wrapper. Load it with: eval "$(berth shell-init bash)"

_berth_load() {
	local berth=berth script
	builtin type -afp berth >/dev/null || berth=@BERTH@
	script=$(command "$berth" completion bash 2>/dev/null) && eval "$script" && _berth "$@"
}
complete -F _berth_load berth

# An alias to an agent's path would miss the function, so it is pointed there.
# This runs before each prompt too, for what comes later in the start-up file.
_berth_aliases() {
	local status=$? name alias pattern
	for name in @AGENTS@; do
		alias=${BASH_ALIASES[$name]-}
		[[ $alias == */$name* && $alias != *BERTH_COMMAND=* ]] || continue
		pattern="^(([[:alnum:]_]+=[^ ]* +)*)((\"[^\"]*|'[^']*|([^ =]|\\\\ )*)/$name[\"']?)( .*)?\$"
		if [[ $alias =~ $pattern ]]; then
			builtin alias "$name=${BASH_REMATCH[1]}BERTH_COMMAND=${BASH_REMATCH[3]} $name${BASH_REMATCH[6]}"
		fi
	done
	return "$status"
}
if ((BASH_VERSINFO[0] >= 4)); then
	_berth_aliases || :
	# Through a variable, the hook is empty in a child that inherits PROMPT_COMMAND.
	_berth_hook=_berth_aliases
	if [[ $- == *i* && ${PROMPT_COMMAND[*]-} != *_berth_hook* ]]; then
		PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}'${_berth_hook-}'
	fi
fi

# For each agent:
if ! declare -F @AGENT@ >/dev/null || [[ $(declare -f @AGENT@) == *BERTH_WRAPPER* ]]; then
	# It calls no other function, so that it can be exported or copied alone.
	function @AGENT@ {
		if [[ ${BERTH_DISABLE:-0} == 0 ]] && builtin type -afp berth >/dev/null; then
			local -x BERTH_WRAPPER=$BASH_SUBSHELL
			command berth '@AGENT@' "$@" # What "jobs" shows.
		elif [[ ${BERTH_DISABLE:-0} == 0 && -x @BERTH@ ]]; then
			BERTH_WRAPPER=$BASH_SUBSHELL @BERTH@ '@AGENT@' "$@"
		else
			command "${BERTH_COMMAND:-@AGENT@}" "$@"
		fi
	}
elif [[ $- == *i* && $(declare -f @AGENT@) != *berth* ]]; then
	echo 'berth: your own function @AGENT@ stays as it is; to use berth, call "berth @AGENT@" in it' >&2
fi
