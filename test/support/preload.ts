import { afterEach, setDefaultTimeout } from "bun:test";
import { readFileSync } from "node:fs";
import { cleanUp } from "./scratch.ts";

afterEach(cleanUp);

// The timeout only guards against hangs: no test measures time. Bun resets it to 5 s for each file and bunfig.toml has
// no key for it, so it is set as each file loads.
Bun.plugin({
  name: "test timeout",
  setup(build) {
    build.onLoad({ filter: /\.test\.ts$/ }, ({ path }) => {
      setDefaultTimeout(60_000);
      return { contents: readFileSync(path, "utf8"), loader: "ts" };
    });
  },
});
