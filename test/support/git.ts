// Repositories that git itself accepts.

/** The files of a repository with no commits, for `scratch` or `workspace`. */
export function emptyRepository(folder = ".", branch = "main") {
  return {
    [`${folder}/.git/HEAD`]: `ref: refs/heads/${branch}\n`,
    [`${folder}/.git/objects/info/packs`]: "",
    [`${folder}/.git/refs/.keep`]: "",
  };
}
