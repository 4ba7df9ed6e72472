#!/bin/sh
# The `pith` command of an installed package: compiles the executable on first use, and from then on only runs it.
#
# No install script does this, because package managers may block those, and one breaks `npm install -g` from git.
# Nor may Bun run the source from here: it would load the bunfig.toml and .env of the user's folder.

compile() (
  cd "$pith_root" || exit
  . ./src/find-bun.sh
  bun=$(find_bun) || exit
  "$bun" build.ts --outfile "$pith_executable" </dev/null >&2
)

is_compiled() {
  [ "$pith_executable" -nt "$pith_root/package.json" ]
}

pith_root=$(readlink -f "$0")
pith_root=${pith_root%/src/launcher.sh}
pith_executable=$pith_root/dist/pith

if ! is_compiled && ! [ -w "$pith_root" ]; then
  # Someone else installed the package (sudo), so each user keeps an executable of their own.
  pith_home=${PITH_HOME:-$HOME/.pith}
  (umask 077 && mkdir -p "$pith_home") && pith_home=$(CDPATH='' cd "$pith_home" && pwd) || exit
  pith_executable=$pith_home/compiled$pith_root/pith
fi

is_compiled || compile || exit
exec "$pith_executable" "$@"
