// What `pi` has on top of pith's own API for registering things. What it can do is in actions.ts.

import { type Pith, Table, type Tool } from "../../core.ts";
import type { Dialect, LoadingExtension, PausedDuring } from "../../shared/dialect.ts";
import type { ExtensionAPI } from "../../shared/extension-api.ts";
import { lacking, refuseOptions } from "../../shared/extension-checks.ts";
import type { Terminal } from "../../shared/terminal/components.ts";
import { createActions } from "./actions.ts";
import { createContexts } from "./context.ts";
import { createListener, SILENT_EVENTS } from "./events.ts";
import { hosts } from "./host.ts";
import { exports } from "./library.ts";
import { COSMETIC_UI, createUi, painterOf, toolPainter } from "./screen.ts";
import { COSMETIC_METHODS } from "./theme.ts";

const COSMETIC = { registerMarkdownTransformer() {}, registerToolRenderer() {} };

export function createDialect(pith: Pith, pausedDuring: PausedDuring, terminal?: Terminal): Dialect {
  const actions = createActions(pith, pausedDuring);
  const listen = createListener(pith, actions);
  const bus = new Table<(data: unknown) => unknown>();
  /** By tool, its lines for the system prompt. */
  const guidelines = new Table<string[]>();
  const lines = () => new Set(pith.tools.active().flatMap(({ name }) => guidelines.byName().get(name) ?? []));
  pith.registerSection("tool_guidelines", () => [...lines()].map((line) => `- ${line}`).join("\n"), "late");
  const own = { pith, tools: pith.tools.all(), terminal };
  hosts.latest = own;
  terminal?.addPainter(toolPainter(pith));

  const membersFor = ({ api, keep, guard, report }: LoadingExtension): Partial<ExtensionAPI> => ({
    ...actions,
    on: (name, handler, tier) => listen(api, name, handler as never, tier),
    registerTool(tool) {
      const { name, execute, promptSnippet, promptGuidelines = [] } = tool;
      const { exposure, defaultActive, prepareLoadout } = Object(tool);
      if (exposure === "hidden") return;
      // The tool works without this, so it is kept.
      if (prepareLoadout) report("registerTool", lacking(`"prepareLoadout" of the tool "${name}"`));
      const inHost: typeof execute = (...args) => hosts.running.run(own, () => tool.execute(...args));
      api.registerTool({ ...tool, execute: typeof execute === "function" && inHost } as unknown as Tool);
      if (defaultActive === false) pith.tools.setActive(actions.getActiveTools().filter((other) => other !== name));
      keep(guidelines.add(name, (promptSnippet ? [`${name}: ${promptSnippet}`] : []).concat(promptGuidelines)));
    },
    registerMessageRenderer: (type, draw) => terminal && keep(terminal.addPainter({ message: painterOf(type, draw) })),
    registerEntryRenderer: (type, draw) => terminal && keep(terminal.addPainter({ entry: painterOf(type, draw) })),
    ...COSMETIC,
    registerProvider(name, config) {
      if (typeof name !== "string") throw lacking("registerProvider with a Provider object");
      refuseOptions("registerProvider", config, ["streamSimple", "refreshModels", "images", "classifiers"]);
      refuseOptions("registerProvider's oauth", Object(config).oauth, ["login"]);
      pith.models.registerProvider(name, config);
      keep(() => pith.models.unregisterProvider(name));
    },
    unregisterProvider: (name) => pith.models.unregisterProvider(name),
    events: {
      on: (channel, listener) => keep(bus.add(channel, (data) => guard(channel, () => listener(data)))),
      emit(channel, data) {
        for (const { name, item: listener } of bus.entries) if (name === channel) listener(data);
      },
    },
  });
  return {
    ...createContexts(pith, pausedDuring, createUi(pith, pausedDuring, terminal), actions),
    membersFor,
    exports,
    packages: /^@(earendil-works|mariozechner)\/pi-/,
    cosmeticImport: /pi-tui|(Component|Editor|Theme) from/,
    cosmeticNames: [...COSMETIC_UI, ...COSMETIC_METHODS, ...SILENT_EVENTS, ...Object.keys(COSMETIC), "project_trust"],
  };
}
