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
		trap 'exit 1' HUP PIPE TERM
		mkdir -p "${2%/*}" && : >"$berth_part" || exit
		berth_ask() {
			printf '\n@MARK@ %s\n' "$1"
			read -r berth_size berth_form && [ "$berth_size" != 0 ] || exit
			printf '\n@MARK@ send\n'
		}
		if gzip </dev/null >/dev/null 2>&1; then berth_ask 'missing gzip'; else berth_ask 'missing plain'; fi
		if [ "$berth_form" = trial ]; then
			head -c "$berth_size" >/dev/null || exit
			berth_ask taken
		fi
		berth_unpack=cat
		[ "$berth_form" = plain ] || berth_unpack='gzip -d'
		head -c "$berth_size" | @DECODE@ | $berth_unpack >"$berth_part" || exit
		berth_whole "$berth_part" || {
			command -v sha256sum >/dev/null || command -v shasum >/dev/null || echo 'sha256sum: not found' >&2
			echo 'the copy of berth has the wrong hash' >&2
			exit 1
		}
		chmod 700 "$berth_part" && mv -f "$berth_part" "$2"
	) || exit
	printf '\n@MARK@ whole\n'
	exec "$2" internal @PART@ "$1"
}
