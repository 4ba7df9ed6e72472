// What the watcher and its observers add to a command: bun test/checks/watcher-cost.ts [ROUNDS]
// It needs tar and, for the build, make and a C compiler. Each figure is the median of interleaved runs, in ms.

import { bash, callSpace } from "../support/calls.ts";
import { cleanUp } from "../support/scratch.ts";

const rounds = Number(process.argv[2] ?? 5);
const numbers = (length) => Array.from({ length }, (_, index) => index);
const archive = new Bun.Archive(Object.fromEntries(numbers(5000).map((n) => [`tree/${n % 50}/${n}.txt`, `${n}\n`])));
const sources = numbers(40).map((n) => [`f${n}.c`, `#include <stdio.h>\nint f${n}(void) { return puts("${n}"); }\n`]);
const WORK = {
  "unpack and delete 5,000 files": [{ "a.tar": await archive.bytes() }, "tar xf a.tar && rm -r tree"],
  "compile 40 C files": [
    Object.fromEntries(sources),
    `make -sj2 ${numbers(40)
      .map((n) => `f${n}.o`)
      .join(" ")}`,
  ],
};
const SETUPS = {
  unconfined: [["--sandbox", "off"], { undo: { enabled: false } }],
  "watched, without undo": [[], { undo: { enabled: false } }],
  watched: [[], {}],
};

for (const [name, [files, command]] of Object.entries(WORK)) {
  const times = Object.fromEntries(Object.keys(SETUPS).map((setup) => [setup, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [setup, [args, settings]] of Object.entries(SETUPS)) {
      const { results } = await callSpace({ files, settings }).headless(
        [bash(`TIMEFORMAT=%R; time { ${command}; }`)],
        args,
      );
      times[setup].push(Number(results[0]) * 1000);
      await cleanUp();
    }
  }
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  console.log(name);
  for (const [setup, values] of Object.entries(times)) {
    console.log(
      `  ${setup}: ${median(values)} (${(median(values) / median(times.unconfined)).toFixed(2)}x), least ${Math.min(...values)}`,
    );
  }
}
