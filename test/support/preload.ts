import { afterEach, setDefaultTimeout } from "bun:test";
import { cleanUp } from "./scratch.ts";

// Only a guard against hangs: no test measures time.
setDefaultTimeout(60_000);
afterEach(cleanUp);
