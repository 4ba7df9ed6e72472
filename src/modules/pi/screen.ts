// `ctx.ui`, and the places where the terminal shows an extension's components: dialogs, widgets and the transcript.

import { type DialogOptions, orUndefined, type Pith } from "../../core.ts";
import type { PausedDuring } from "../../shared/dialect.ts";
import type * as api from "../../shared/extension-api.ts";
import { lacking } from "../../shared/extension-checks.ts";
import { branchOf } from "../../shared/git.ts";
import type { Call, Painter, Space, Terminal } from "../../shared/terminal/components.ts";
import { showForeign, stylesOnly } from "../../shared/terminal/foreign.ts";
import { hints, keybindings, PLAIN_THEME, THEME, tui } from "./theme.ts";

export const COSMETIC_UI = `setEditorComponent getEditorComponent setWorkingMessage setWorkingIndicator setTheme
  setWorkingVisible setHiddenThinkingLabel addAutocompleteProvider getToolsExpanded setToolsExpanded`.split(/\s+/);
const [HEADER, FOOTER] = ["pith:header", "pith:footer"];

/** Extensions are not type-checked when they load, so all is made text here. */
export function createUi(pith: Pith, pausedDuring: PausedDuring, terminal?: Terminal): api.ExtensionUI {
  const { ui } = pith;
  const text = (value: unknown): string | undefined => (value == null ? undefined : String(value));
  const statuses = new Set<string>();
  const footerData = { getGitBranch: () => branchOf(pith.place.root) ?? null, onBranchChange: () => () => {} };
  const widgets = new Map<string, api.Component | undefined>();
  function clear(): void {
    for (const key of statuses) members.setStatus(key, undefined);
    for (const key of widgets.keys()) members.setWidget(key, undefined);
  }
  pith.on("load", clear, "early");
  // A header would scroll away with the first prompt.
  pith.on("agent_start", () => widgets.get(HEADER) && members.setHeader(undefined));

  /** A dialog that opens during a run closes when the run is aborted. */
  function ask<T>(more: DialogOptions | undefined, open: (options: { signal: AbortSignal }) => Promise<T>): Promise<T> {
    return pausedDuring(open({ ...more, signal: AbortSignal.any([more?.signal ?? [], pith.signal ?? []].flat()) }));
  }
  const members: api.ExtensionUI = {
    select: (title, options, more) => ask(more, (all) => ui.select(String(title), options.map(String), all)),
    confirm: (title, message, more) => ask(more, (all) => ui.confirm(String(title), text(message) ?? "", all)),
    input: (title, placeholder, more) => ask(more, (all) => ui.input(String(title), text(placeholder), all)),
    editor: async (title, prefill, more) =>
      (await ask(more, (all) => ui.ask({ method: "editor", title: String(title), prefill: text(prefill) }, all))).value,
    async custom(create) {
      if (terminal) return ask({}, ({ signal }) => showDialog(terminal, create, signal));
      // In the other modes an extension expects no answer, as in Pi.
      if (pith.options.mode === "tui") throw lacking("ctx.ui.custom on a dumb terminal");
    },
    notify: (message, type) => ui.notify(String(message), type === "warning" || type === "error" ? type : "info"),
    setStatus(statusKey, status) {
      statuses.add(statusKey);
      ui.show({ method: "setStatus", statusKey, statusText: text(status) });
    },
    setWidget(widgetKey, content, options) {
      widgets.get(widgetKey)?.dispose?.();
      const component = terminal && typeof content === "function" ? content(tui, THEME) : undefined;
      widgets.set(widgetKey, component);
      const widget = component && { render: (width: number) => stylesOnly(component.render(width)) };
      if (typeof content === "function") return terminal?.setWidget(widgetKey, widget, options?.placement);
      const widgetLines = content ? [content].flat().map(String) : undefined;
      ui.show({ method: "setWidget", widgetKey, widgetLines, widgetPlacement: options?.placement });
    },
    setHeader: (content) => members.setWidget(HEADER, content),
    setFooter: (create) =>
      members.setWidget(FOOTER, create && (() => create(tui, THEME, footerData)), { placement: "belowEditor" }),
    setTitle: (title) => ui.show({ method: "setTitle", title: String(title) }),
    setEditorText: (draft) => ui.show({ method: "set_editor_text", text: String(draft) }),
    getEditorText: () => terminal?.draft ?? "",
    theme: terminal ? THEME : PLAIN_THEME,
  };
  return { ...Object.fromEntries(COSMETIC_UI.map((name) => [name, () => {}])), ...members };
}

/** A dialog that ends without its `done` throws, since a guard could take a missing answer for a yes. */
async function showDialog<T>(terminal: Terminal, create: api.DialogFactory<T>, signal: AbortSignal): Promise<T> {
  const done = new AbortController();
  const component = await create(tui, THEME, keybindings, (answer) => done.abort({ answer }));
  if ("focused" in component) component.focused = true;
  const dialog = { render: component.render.bind(component), onBytes: (key: string) => component.handleInput?.(key) };
  await showForeign(terminal, dialog, AbortSignal.any([done.signal, signal])).finally(() => component.dispose?.());
  if (!done.signal.aborted) throw new Error("The dialog was closed without an answer.");
  return done.signal.reason.answer;
}

/** A renderer that fails or draws nothing leaves the drawing to pith, so nothing goes unseen. */
function draw(space: Space & { isRunning?: boolean }, create: (how: api.RenderOptions) => api.Component | undefined) {
  const how = { ...hints, expanded: Boolean(space.full), isPartial: Boolean(space.isRunning), outputPad: 0 };
  const lines = orUndefined(() => create(how)?.render(space.width));
  return lines?.length ? stylesOnly(lines) : undefined;
}

export function painterOf<Item>(type: string, render: api.Renderer<Item>) {
  return (item: object, space: Space): string[] | undefined =>
    Object(item).customType === type ? draw(space, (how) => render(item as Item, how, THEME)) : undefined;
}

export function toolPainter(pith: Pith): Painter {
  const toolOf = ({ name }: Call) => pith.registered.tools.byName().get(name) as api.ToolRenderers | undefined;
  const states = new Map<string, object>();
  function contextOf({ id, arguments: args }: Call, how: api.RenderOptions): api.RenderContext {
    return { ...how, args, toolCallId: id, state: states.getOrInsert(id, {}), invalidate: tui.requestRender };
  }
  return {
    call: (call, space) =>
      draw(space, (how) => toolOf(call)?.renderCall?.(call.arguments, THEME, contextOf(call, how))),
    result(call, result, space) {
      // Few renderers expect a call that pith refused, and they would draw it as a success.
      if (result.isError) return undefined;
      return draw(space, (how) => toolOf(call)?.renderResult?.(result, how, THEME, contextOf(call, how)));
    },
  };
}
