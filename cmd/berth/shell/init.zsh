# berth's wrapper. Load it with: eval "$(berth shell-init zsh)"

function _berth_load {
	local berth=berth script
	builtin whence -p berth >/dev/null || berth=@BERTH@
	script=$(command "$berth" completion zsh 2>/dev/null) && eval "$script" && _berth "$@"
}

# This runs before each prompt too, for what comes later in the start-up file.
function _berth_settle {
	emulate -L zsh -o extended_glob
	if (( $+functions[compdef] )) && [[ -z ${_comps[berth]-} ]]; then
		compdef _berth_load berth
	fi
	# An alias to an agent's path would miss the function, so it is pointed there.
	local name at
	local -a words
	for name in @AGENTS@; do
		[[ ${aliases[$name]-} == */$name* ]] || continue
		words=(${(z)aliases[$name]})
		at=${words[(i)^[[:IDENT:]]##=*]}
		if [[ ${(Q)words[at]} == */$name ]]; then
			words[at]="BERTH_COMMAND=$words[at] $name"
			aliases[$name]=${(j: :)words}
		fi
	done
}
_berth_settle
typeset -ga precmd_functions
[[ " ${precmd_functions[*]-} " == *" _berth_settle "* ]] || precmd_functions+=(_berth_settle)

# For each agent:
if [[ ${functions[@AGENT@]-BERTH_WRAPPER} == *BERTH_WRAPPER* ]]; then
	# It calls no other function, so that it can be copied alone.
	function @AGENT@ {
		if [[ ${BERTH_DISABLE:-0} == 0 ]] && builtin whence -p berth >/dev/null; then
			local -x BERTH_WRAPPER=$ZSH_SUBSHELL
			command berth '@AGENT@' "$@"
		elif [[ ${BERTH_DISABLE:-0} == 0 && -x @BERTH@ ]]; then
			BERTH_WRAPPER=$ZSH_SUBSHELL @BERTH@ '@AGENT@' "$@"
		else
			command "${BERTH_COMMAND:-@AGENT@}" "$@"
		fi
	}
elif [[ -o interactive && ${functions[@AGENT@]} != *berth* ]]; then
	echo 'berth: your own function @AGENT@ stays as it is; to use berth, call "berth @AGENT@" in it' >&2
fi
