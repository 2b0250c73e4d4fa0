# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for tallytrace. Commands, options and names all come from the program itself.

_tallytrace_words() {
	mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${current#"${2-}"}")
}

# The last name of a list with commas. Pressing Tab must not load the module.
_tallytrace_names() {
	case $1 in events | syscalls) [[ -e /proc/lttng ]] || return ;; esac
	_tallytrace_words "$("$program" list "$1" 2>/dev/null)" "${current%"${current##*,}"}"
}

_tallytrace_commands() {
	_tallytrace_words "$("$program" help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
}

_tallytrace_options() {
	_tallytrace_words "--help $("$program" help "$command" 2>/dev/null |
		grep -oE '^ +(-[a-zA-Z], )?--[a-z-]+(, --[a-z-]+)*' | grep -oE -- '--[a-z-]+')"
}

# An empty reply leaves it to the shell, which offers the names of files.
_tallytrace() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ($command == record || $command == stat) && ${COMP_WORDS[i]} == -- ]]; then
			! declare -F _command_offset >/dev/null || _command_offset $((i + 1))
			return
		fi
	done
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_tallytrace_commands
		return
	fi
	[[ $current != -* ]] || {
		_tallytrace_options
		return
	}
	case "$command $previous" in
	'record -e' | 'record --event') _tallytrace_names events ;;
	*' -e' | *' --event') _tallytrace_names counters ;;
	'serve --by') _tallytrace_words 'cgroup syscall cpu' "${current%"${current##*,}"}" ;;
	'stat --by' | 'top --by')
		_tallytrace_words 'thread process cgroup syscall irq cpu span' "${current%"${current##*,}"}"
		;;
	*' -G' | *' --cgroup')
		mapfile -t COMPREPLY < <(cd /sys/fs/cgroup 2>/dev/null && compgen -d -- "$current")
		compopt -o filenames 2>/dev/null
		;;
	*' -u' | *' --uid' | 'serve --user') _tallytrace_words "$(compgen -u)" ;;
	'record --syscall') _tallytrace_names syscalls ;;
	'record --context') _tallytrace_names contexts ;;
	'record --counter' | 'record --sample' | doctor* | *' -s' | *' --sort')
		_tallytrace_names counters
		;;
	'list list') _tallytrace_words 'contexts counters events probe syscalls' ;;
	esac
}

complete -o default -F _tallytrace tallytrace
