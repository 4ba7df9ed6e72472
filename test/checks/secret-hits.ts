// Counts what the mask would hide in real source trees, and what it costs. Each hit there is a false one, or a test's key.
//
//   bun test/checks/secret-hits.ts [--list] FOLDER...

import { readFileSync } from "node:fs";
import { Masker } from "../../src/modules/secrets/masker.ts";

const SOURCE = new Bun.Glob("**/*.{js,mjs,ts,json,md,py,go,rs,java,c,h,sh,yml,yaml,toml}");
const KNOWN_SECRETS = 50;
const isListing = process.argv.includes("--list");

for (const folder of process.argv.slice(2).filter((arg) => arg !== "--list")) {
  const total = { files: 0, megabytes: 0, cpuMs: 0, filesWithHits: 0, hits: 0, hitsOutsideTests: 0 };
  const masker = new Masker("");
  for (let count = 0; count < KNOWN_SECRETS; count++)
    masker.known.add(crypto.getRandomValues(Buffer.alloc(30)).toString("base64"));
  for (const path of SOURCE.scanSync({ cwd: folder, absolute: true })) {
    const bytes = readFileSync(path, "latin1");
    const before = process.cpuUsage();
    const spans = masker.find(bytes);
    const { user, system } = process.cpuUsage(before);
    total.files++;
    total.megabytes += bytes.length / 1e6;
    total.cpuMs += (user + system) / 1000;
    total.filesWithHits += Math.sign(spans.length);
    total.hits += spans.length;
    if (!/test/i.test(path.slice(folder.length))) total.hitsOutsideTests += spans.length;
    for (const [start, end] of isListing ? spans : []) {
      console.log(
        path,
        JSON.stringify(`${bytes.slice(Math.max(start - 30, 0), start)}«${bytes.slice(start, end).slice(0, 40)}»`),
      );
    }
  }
  const { megabytes, cpuMs, ...counts } = total;
  console.log(folder, `${megabytes.toFixed(0)} MB, ${(cpuMs / megabytes).toFixed(1)} ms of CPU a MB`, counts);
}
