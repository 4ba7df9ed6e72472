// A list to search and choose from. The terminal draws all of this, and any other client sees a plain `select`.

import { type Model, nameOf, type Ui } from "../core.ts";
import { oneLine, shortCount } from "./text.ts";

declare module "../core/app/settings.ts" {
  interface SettingSpec {
    /** What the setting does, in one line for `/settings`. */
    help?: string;
  }
}

export interface Item<Value = string> {
  value: Value;
  label: string;
  detail?: string;
  /** Shown under the list while the item is selected. */
  help?: string;
  /** Drawn before the label and never searched, such as the lines of a graph. */
  prefix?: string;
  /** Searched, but not shown. */
  keywords?: string;
}

export interface Question {
  title: string;
  /** Styled text under the title. */
  message?: string;
}

export interface Menu<Value> extends Question {
  items: Item<Value>[];
  /** The value that is selected at first. */
  initial?: Value;
  query?: string;
  /** More things to do with the selected item: a name for each, by keymap action. */
  actions?: Record<string, string>;
  /** The same for what needs no item, such as showing another list. */
  switches?: Record<string, string>;
  /** Matches whole words and keeps the order, which suits prose. The default is fuzzy, best first. */
  exact?: boolean;
}

export interface Chosen<Value> {
  /** Missing after a switch. */
  value?: Value;
  /** One of the menu's `actions` or `switches`, if that is how it ended. */
  action?: string;
}

export async function pick<Value>(ui: Ui, menu: Menu<Value>): Promise<Chosen<Value> | undefined> {
  const options = menu.items.map(({ label }) => label);
  const answer = await ui.ask({ method: "select", title: menu.title, options, picker: menu });
  if ("chosen" in answer) return answer.chosen as Chosen<Value>;
  return menu.items.find(({ label }) => label === answer.value);
}

/** One line of text, which starts as `prefill`. */
export async function askForLine(ui: Ui, title: string, prefill?: string): Promise<string | undefined> {
  return (await ui.ask({ method: "input", title, prefill })).value;
}

export function modelItem(model: Model): Item<Model> {
  const price = model.cost.input > 0 ? ` · $${model.cost.input} in, $${model.cost.output} out` : "";
  const detail = shortCount(model.contextWindow) + price;
  return { value: model, label: oneLine(nameOf(model)), detail, keywords: model.name };
}

/** Shows a spinner with these words while the work goes on. */
export function whileWorking<T>(ui: Ui, message: string, work: Promise<T>): Promise<T> {
  ui.show({ method: "setWorkingMessage", message });
  return work.finally(() => ui.show({ method: "setWorkingMessage" }));
}
