# One compound command, which the shell reads whole before it runs any of it. So
# the shell never takes the binary for commands, nor reads ahead into it.
{
	berth_whole() {
		[ -f "$1" ] && case $({ sha256sum || shasum -a 256; } <"$1" 2>/dev/null) in @HASH@*) ;; *) false ;; esac
	}
	set -- "${XDG_STATE_HOME:-$HOME/.local/state}/berth"
	[ -z "${BERTH_HOME-}" ] || set -- "$BERTH_HOME/state"
	set -- "$1/guests/@GUEST@" "$1/guests/@GUEST@/builds/@BUILD@/berth"
	berth_whole "$2" || (
		umask 077
		berth_part=$2.$$
		trap 'rm -f "$berth_part"' EXIT
		mkdir -p "${2%/*}" && : >"$berth_part" || exit
		printf '\n@MARK@ missing\n'
		head -c @SIZE@ >"$berth_part" || exit
		berth_whole "$berth_part" || {
			echo 'the copy of berth has the wrong hash, or there is neither sha256sum nor shasum' >&2
			exit 1
		}
		chmod 700 "$berth_part" && mv -f "$berth_part" "$2"
	) || exit
	printf '\n@MARK@ whole\n'
	exec "$2" internal host "$1"
}
