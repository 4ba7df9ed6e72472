// The lines around the editor: queued messages, widgets, and the footer with folder, branch, model, thinking level,
// context used, cache hits and cost. The costly parts are worked out between frames.

import type { AppEvent, Pith } from "../../core.ts";
import { branchOf } from "../../shared/git.ts";
import { statsIn, type Totals } from "../../shared/session-stats.ts";
import { blue, dim, magenta, red } from "../../shared/style.ts";
import type { Widget } from "../../shared/terminal/components.ts";
import { pack } from "../../shared/terminal/layout.ts";
import { dollars, oneLine, shortCount, shortPath } from "../../shared/text.ts";
import { renderSafely } from "./terminal/screen.ts";

const MAX_QUEUED_ROWS = 6;

export class Status {
  totals: Readonly<Totals> | undefined;
  /** Undefined until pith has started. */
  #session: { name?: string; branch?: string; contextTokens: number } | undefined;
  #queued: string[] = [];
  /** Footer texts and blocks of lines that modules and extensions have set, by key. */
  readonly #extras = new Map<string, string>();
  readonly #widgets = new Map<string, { widget: Widget; placement: string }>();

  constructor(
    private readonly pith: Pith,
    private readonly onChange: () => void,
  ) {}

  refresh(): void {
    const { session, place, compaction } = this.pith;
    const stats = statsIn(session);
    this.#session = { name: stats.name, branch: branchOf(place.root), contextTokens: compaction.measure().tokens };
    // Counting a huge session takes a while, and only the footer waits for it.
    void stats.count().then((totals) => {
      if (session === this.pith.session) this.totals = totals;
      this.onChange();
    });
  }

  handle(event: AppEvent): void {
    if (event.type === "queue_update") {
      const rows = (label: string, texts: string[]) => texts.map((text) => `  ${blue(label)} ${oneLine(text)}`);
      this.#queued = [...rows("steer", event.steering), ...rows("later", event.followUp)];
    }
    if (event.type !== "extension_ui_request") return;
    if (event.method === "setStatus") {
      if (event.statusText) this.#extras.set(event.statusKey, event.statusText.replaceAll("\n", " "));
      else this.#extras.delete(event.statusKey);
    } else if (event.method === "setWidget") {
      const { widgetKey, widgetLines: lines, widgetPlacement } = event;
      this.setWidget(widgetKey, lines && { render: () => lines }, widgetPlacement);
    }
  }

  setWidget(key: string, widget?: Widget, placement = "aboveEditor"): void {
    if (widget) this.#widgets.set(key, { widget, placement });
    else this.#widgets.delete(key);
    this.onChange();
  }

  queuedLines(hint: string): string[] {
    const hidden = this.#queued.length - MAX_QUEUED_ROWS;
    const note = dim(`  ${hidden > 0 ? `${hidden} more · ` : ""}${hint}`);
    return this.#queued.length > 0 ? [...this.#queued.slice(0, MAX_QUEUED_ROWS), note] : [];
  }

  widgetLines(placement: "aboveEditor" | "belowEditor", width: number, height: number): string[] {
    const placed = [...this.#widgets.values()].filter((one) => one.placement === placement);
    return placed.flatMap(({ widget }) => renderSafely(() => widget.render(width, height)));
  }

  footerLines(width: number): string[] {
    const { place, agent } = this.pith;
    const session = this.#session;
    const { input = 0, cacheRead = 0, cacheWrite = 0, cost = 0 } = this.totals ?? {};
    const model = session && this.pith.model;
    const parts = [
      oneLine(shortPath(place.cwd, place.userHome)) + (session?.branch ? ` (${oneLine(session.branch)})` : ""),
      session?.name && oneLine(session.name),
      session && oneLine(model ? model.id : "no model"),
      model?.reasoning && `thinking ${agent.state.thinkingLevel}`,
    ].flatMap((part) => (part ? dim(part) : []));
    if (model) parts.push(contextUsed(session.contextTokens, model.contextWindow));
    if (cacheRead > 0) parts.push(dim(`${Math.floor((100 * cacheRead) / (input + cacheRead + cacheWrite))}% cached`));
    if (cost) parts.push(dim(dollars(cost)));
    return pack([...parts, ...this.#extras.values()], width - 2).map((row) => `  ${row}`);
  }
}

function contextUsed(tokens: number, window: number): string {
  const percent = Math.round((100 * tokens) / window);
  return (percent >= 90 ? red : percent >= 70 ? magenta : dim)(`${percent}% of ${shortCount(window)}`);
}
