#!/bin/sh
# The `pith-course` command of an installed package. It runs the course with the Bun that came with pith.

pith_root=$(readlink -f "$0")
pith_root=${pith_root%/labs/course/launcher.sh}
. "$pith_root/src/find-bun.sh"

bun=$(find_bun) || exit
# The flags keep Bun from loading the bunfig.toml and .env of the user's folder.
exec "$bun" --config=/dev/null --no-env-file --no-install "$pith_root/labs/course/main.ts" "$@"
