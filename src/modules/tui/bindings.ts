// pith's own keys, beside those of the editor and the lists.

import type { Bindings } from "./terminal/keymap.ts";

export const APP_BINDINGS: Bindings = {
  "app.interrupt": ["escape"],
  "app.clear": ["ctrl+c"],
  "app.exit": ["ctrl+d"],
  "app.suspend": ["ctrl+z"],
  "app.repaint": ["ctrl+l"],
  "app.editor.external": ["ctrl+g"],
  "app.history.search": ["ctrl+r"],
  "app.message.followUp": ["alt+enter"],
  "app.message.dequeue": ["alt+up"],
  "app.tools.expand": ["ctrl+o"],
  "app.thinking.toggle": ["ctrl+t"],
  "app.thinking.cycle": ["shift+tab"],
  "app.model.select": ["alt+m"],
  "app.session.toggleScope": ["tab"],
  "app.session.delete": ["ctrl+d"],
  "app.tree.editLabel": ["ctrl+l"],
  "app.tree.filter.noTools": ["ctrl+t"],
};

/** For `/help`. */
export const KEY_HELP: Record<string, string> = {
  "tui.input.submit": "Send; while pith works, steer it",
  "app.message.followUp": "Queue a follow-up for when it is done",
  "app.message.dequeue": "Take queued messages back",
  "app.interrupt": "Interrupt",
  "tui.input.newLine": "New line (also \\ then Enter)",
  "tui.input.tab": "Complete, or open a collapsed paste",
  "app.history.search": "Search earlier prompts",
  "app.editor.external": "Edit the draft in $EDITOR",
  "tui.editor.undo": "Undo an edit of the draft",
  "app.tools.expand": "Read the full transcript",
  "app.thinking.toggle": "Show or hide thinking",
  "app.thinking.cycle": "Next thinking level",
  "app.model.select": "Choose a model",
  "app.repaint": "Clear the screen",
  "app.clear": "Clear the draft; twice to quit",
};
