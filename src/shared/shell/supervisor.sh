# The supervisor: one long-lived shell that starts every command, and ends them all when it ends itself.
# It reads its orders from pith, so when pith dies in any way, its input ends and it exits.

pith_groups= # The commands' process groups, negated. pith tells them where orphans cannot be found.
pith_kept=   # The groups that the user chose to keep after exit.
pith_newline='
'

# Each command gets a process group of its own. Without a terminal, only bash can do that by itself.
# The spare reads no start-up file: -p keeps BASH_ENV for the shell that it then starts.
if [ -n "$BASH_VERSION" ]; then pith_setsid= pith_flags="--norc ${BASH_ENV:+-p}"; else pith_setsid=setsid pith_flags=; fi

# Starting a shell takes longer than a small command, so a spare one always waits for the next, on descriptor 3.
# Its order is one line, in which "$1" stands for a newline.
pith_prepare() {
  # Without job control out here, bash 3.2 would start every command with SIGINT ignored.
  case $BASH_VERSION in 3.*) set -m ;; esac
  (
    set -m
    $pith_setsid "$0" $pith_flags -c 'read -r pith_order <&3 && eval "$pith_order"' "$0" "$pith_newline" </dev/null &
    echo "spare $!"
    wait $!
    echo "exited $! $?"
  ) &
}

# Adds the descendants of a process to pith_found. On Linux, orphans are handed to the supervisor, so none is missed.
pith_find_beneath() {
  for pith_list in /proc/"$1"/task/*/children; do
    pith_children=
    read -r pith_children <"$pith_list"
    for pith_child in $pith_children; do
      read -r pith_stat <"/proc/$pith_child/stat" || continue
      set -- ${pith_stat##*) }
      case "$1 $pith_kept " in Z* | *" $3 "*) continue ;; esac
      pith_found="$pith_found $pith_child"
      pith_find_beneath "$pith_child"
    done
  done
}

# Fails when nothing is left to signal.
pith_signal_all() {
  pith_found= pith_status=1
  pith_find_beneath $$
  for pith_target in $pith_found $pith_groups; do kill -s "$1" -- "$pith_target" && pith_status=0; done
  return $pith_status
}

pith_end_all() {
  pith_signal_all TERM || return
  for pith_signal in 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
    pith_signal_all $pith_signal || return
    sleep 0.025
  done
}

exec 2>/dev/null
trap pith_end_all EXIT
trap exit HUP INT TERM
pith_prepare
