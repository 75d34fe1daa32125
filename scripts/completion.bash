# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for mink. The options come from its --help.

_mink() {
	local current=$2 previous=$3 words='' i

	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" != -- ] || return 0
	done
	case $COMP_CWORD:$previous in
	1:*) words='run shell env check-card build doctor clean' ;;
	*:--stack) words='mink mlx5 rxe vfio' ;;
	*:--kernel) words='lts latest debug' ;;
	*:--accel) words='auto kvm tcg' ;;
	*:--link) words='shared socket tap' ;;
	*:--device) words='built-in vfio-user' ;;
	*) [[ $current != -* ]] ||
		words=$("$1" "${COMP_WORDS[1]}" --help 2> /dev/null | grep -oP '^  \K-[-a-z]+') ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _mink mink
