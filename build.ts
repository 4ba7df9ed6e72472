// Compiles pith into one executable.

await Bun.build({
  entrypoints: [`${import.meta.dir}/src/cli/main.ts`],
  // Otherwise the executable would run the preload of any folder's bunfig.toml, and load its .env.
  compile: { outfile: `${import.meta.dir}/dist/pith`, autoloadBunfig: false, autoloadDotenv: false },
  bytecode: true,
  format: "esm",
  splitting: true,
  minify: true,
});

export {};
