# Prints the path of the Bun that was installed with the package at $pith_root.
# Bun's npm package moves the binary out of its platform package, but only if its install script was allowed to run.
find_bun() {
  for package in "$pith_root/node_modules/bun" "$pith_root/../bun"; do
    for bun in "$package/bin/bun.exe" "$package"/../@oven/bun-*/bin/bun; do
      "$bun" --version >/dev/null 2>&1 && echo "$bun" && return
    done
  done
  command -v bun && return
  echo "pith: found no Bun. Install pith again, without --omit=optional." >&2
  return 1
}
