#!/bin/sh
# The `pith` command of an installed package: compiles the executable on first use, and from then on only runs it.
#
# No install script does this, because package managers may block those, and one breaks `npm install -g` from git.
# Nor may Bun run the source from here: it would load the bunfig.toml and .env of the user's folder.

# Bun's npm package moves the binary out of its platform package, but only if its install script was allowed to run.
find_bun() {
  for package in "$pith_root/node_modules/bun" "$pith_root/../bun"; do
    for bun in "$package/bin/bun.exe" "$package"/../@oven/bun-*/bin/bun; do
      "$bun" --version >/dev/null 2>&1 && echo "$bun" && return
    done
  done
  command -v bun
}

compile() (
  cd "$pith_root" || exit
  bun=$(find_bun) || {
    echo "pith: found no Bun to compile with. Install pith again, without --omit=optional." >&2
    exit 1
  }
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
