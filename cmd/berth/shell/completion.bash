# berth's completions for bash. Neither the line nor a candidate is evaluated.

# Splits the line up to the cursor into words, without their quotes. It leaves
# the quote that is still open, and in kept how much of the last word comes
# before $1, which is the part that readline replaces.
_berth_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' begun='' escaped='' char i
	for ((i = 0; i < ${#line}; i++)); do
		char=${line:i:1}
		if [[ $escaped ]]; then
			[[ $quote && $char != [\$\`\"\\] ]] && word+=\\
			word+=$char escaped=''
		elif [[ $char == "$quote" ]]; then
			quote=''
		elif [[ $char == \\ && $quote != \' ]]; then
			escaped=1 begun=1
		elif [[ ! $quote && $char == [\"\'] ]]; then
			quote=$char begun=1
		elif [[ ! $quote && $char == [[:space:]] ]]; then
			[[ $begun ]] && words+=("$word")
			word='' begun=''
		else
			word+=$char begun=1
		fi
		((i < ${#line} - ${#1})) && kept=${#word}
	done
	words+=("$word")
}

# Makes value fit to follow the open quote.
_berth_quote() {
	local char quoted='' i
	if [[ ! $quote ]]; then
		[[ ! $value ]] || printf -v value %q "$value"
		return
	fi
	for ((i = 0; i < ${#value}; i++)); do
		char=${value:i:1}
		case $quote$char in
		\'\' | \"!) quoted+=$quote\\$char$quote ;;
		\"[\$\`\"\\]) quoted+=\\$char ;;
		*) quoted+=$char ;;
		esac
	done
	# Readline closes the quote, unless the text ends with that character.
	[[ $quoted == *"$quote" ]] && quoted+=$quote
	value=$quoted
}

_berth() {
	local words=() notes=() quote='' kept=0 width=0 flag='' berth=berth answer value note i
	COMPREPLY=()
	_berth_split "${2-}"
	local current=${words[${#words[@]} - 1]}
	[[ $current == --*=* ]] && flag=${current%%=*}=
	builtin type -afp berth >/dev/null || berth=@BERTH@
	answer=$(command "$berth" @REQUEST@ "${words[@]:1}" 2>/dev/null) || return 0

	while IFS=$'\t' read -r value note; do
		value=$flag$value
		[[ $value != "$flag" && $value == "$current"* ]] || continue
		value=${value:kept}
		_berth_quote
		COMPREPLY+=("$value") notes+=("$note")
		((${#value} > width)) && width=${#value}
	done <<<"${answer%:*}"

	# Descriptions are for a list. Types 37 and 42 put each entry on the line.
	if ((${#COMPREPLY[@]} > 1 && ${COMP_TYPE:-37} != 37 && ${COMP_TYPE:-37} != 42)); then
		for i in "${!notes[@]}"; do
			printf -v value '%*s' $((width - ${#COMPREPLY[i]})) ''
			COMPREPLY[i]+=${notes[i]:+$value  (${notes[i]})}
		done
	fi
	case ${answer##*:} in
	0) compopt -o default 2>/dev/null ;;
	16) compopt -o dirnames 2>/dev/null ;;
	esac
	return 0
}
complete -F _berth berth
