// What an extension is given. `pi` is the `Pith` that the built-in modules get, with the names of Pi's API on top.
// Its handlers also get `ctx`, which is another view of the same pith.

import type { Static, TSchema } from "@sinclair/typebox";
import type * as core from "../core.ts";

declare module "../core/app/options.ts" {
  interface AppOptions {
    /** The paths given with `-e`. */
    extensions?: string[];
  }
}

export type ExtensionFactory = (pi: ExtensionAPI) => core.MaybePromise<void>;

/** These pass `ctx` to their handlers, so they are declared again below. */
type TakingContext = "on" | "registerTool" | "registerCommand" | "registerShortcut";

export interface ExtensionAPI extends Omit<core.Pith, TakingContext>, ExtensionActions {
  /** Returns the function that removes the handler. */
  on<Name extends core.EventName>(name: Name, handler: ExtensionHandler<Name>, tier?: core.Tier): () => void;
  /** Replaces a tool of the same name, also a built-in one. */
  registerTool<Parameters extends TSchema, Details>(tool: ToolDefinition<Parameters, Details>): void;
  registerCommand(name: string, command: CommandDefinition): void;
  /** `key` is written like `ctrl+alt+p`. */
  registerShortcut(key: string, shortcut: ShortcutDefinition): void;
  /** Draws the custom messages of this type, or its entries as they are added, in the terminal. */
  registerMessageRenderer(customType: string, render: Renderer<core.CustomMessage>): void;
  registerEntryRenderer(customType: string, render: Renderer<core.EntryOf<"custom">>): void;
  /** `config` is a provider as in models.json. */
  registerProvider(name: string, config: object): void;
  unregisterProvider(name: string): void;
  /** A bus between extensions. */
  events: {
    on(channel: string, listener: (data: unknown) => unknown): () => void;
    emit(channel: string, data?: unknown): void;
  };
}

export interface ExtensionActions {
  /** Adds to the context. Only `triggerTurn`, or `deliverAs` during a run, makes the model answer it. */
  sendMessage(message: NewMessage, options?: { triggerTurn?: boolean; deliverAs?: core.QueueName | "nextTurn" }): void;
  /** Starts a run, or is queued as a follow-up. Text is a slash command only with `expandPromptTemplates`. */
  sendUserMessage(
    content: string | core.Content[],
    options?: { deliverAs?: core.QueueName; expandPromptTemplates?: boolean },
  ): void;
  /** Stores JSON on the current branch of the session. The model never sees it. */
  appendEntry(customType: string, data?: unknown): void;
  setLabel(entryId: string, label: string | undefined): void;
  getSessionName(): string | undefined;
  setSessionName(name: string): void;
  getAllTools(): core.ToolSpec[];
  getActiveTools(): string[];
  setActiveTools(names: string[]): void;
  getCommands(): SlashCommandInfo[];
  /** The value of a flag from `registerFlag`, or its default. */
  getFlag(name: string): unknown;
  /** False when the model cannot be used. */
  setModel(model: core.Model): Promise<boolean>;
  getThinkingLevel(): core.ThinkingLevel;
  setThinkingLevel(level: core.ThinkingLevel): void;
  /** A copy, with the keys of settings.json. */
  getSettings(): Record<string, unknown>;
  /** Runs a program with no shell and no sandbox. It ends when pith does. Never throws: code 127 means no start. */
  exec(program: string, args: string[], options?: ExecOptions): Promise<ExecResult>;
}

export interface ExtensionContext {
  readonly cwd: string;
  readonly mode: "tui" | "rpc" | "json" | "print";
  /** False when nobody can answer: dialogs are then cancelled at once. */
  readonly hasUI: boolean;
  readonly ui: ExtensionUI;
  readonly sessionManager: SessionReader;
  readonly modelRegistry: ModelRegistry;
  readonly model: core.Model | undefined;
  readonly thinkingLevel: core.ThinkingLevel;
  /** Of the current run. */
  readonly signal: AbortSignal | undefined;
  isIdle(): boolean;
  isProjectTrusted(): boolean;
  hasPendingMessages(): boolean;
  getSystemPrompt(): string;
  getContextUsage(): { tokens: number; contextWindow: number; percent: number } | undefined;
  abort(): void;
  /** These two wait until pith is idle. */
  shutdown(): void;
  compact(options?: {
    customInstructions?: string;
    onComplete?(result: unknown): void;
    onError?(error: Error): void;
  }): void;
}

/** Only commands get these, because an event handler that waited for the run to end would wait for itself. */
export interface ExtensionCommandContext extends ExtensionContext {
  waitForIdle(): Promise<void>;
  reload(): Promise<void>;
  newSession(options?: SessionChangeOptions): Promise<{ cancelled: boolean }>;
  switchSession(path: string, options?: SessionChangeOptions): Promise<{ cancelled: boolean }>;
  fork(entryId: string, options?: SessionChangeOptions): Promise<{ cancelled: boolean }>;
  navigateTree(entryId: string, options?: { summarize?: boolean }): Promise<{ cancelled: boolean }>;
}

export type SessionChangeOptions = { withSession?(ctx: ExtensionCommandContext & ExtensionActions): unknown };

export interface ModelRegistry {
  find(provider: string, id: string): core.Model | undefined;
  getAll(): core.Model[];
  getAvailable(): core.Model[];
  hasConfiguredAuth(model: core.Model): boolean;
  /** One reply outside the conversation. */
  complete(
    model: core.Model,
    request: { systemPrompt?: string; messages: core.Message[]; tools?: core.ToolSpec[] },
    options?: { maxTokens?: number; signal?: AbortSignal },
  ): Promise<core.AssistantMessage>;
}

/** All but components work in the terminal and over RPC alike. A cancelled dialog gives undefined or false. */
export interface ExtensionUI {
  select(title: string, options: string[], more?: core.DialogOptions): Promise<string | undefined>;
  confirm(title: string, message: string, more?: core.DialogOptions): Promise<boolean>;
  input(title: string, placeholder?: string, more?: core.DialogOptions): Promise<string | undefined>;
  editor(title: string, prefill?: string, more?: core.DialogOptions): Promise<string | undefined>;
  /** Shows a component until it calls `done`. It throws if the user forces it shut. Undefined outside the terminal. */
  custom<T>(create: DialogFactory<T>): Promise<T | undefined>;
  notify(message: string, type?: "info" | "warning" | "error"): void;
  /** Undefined clears a status or a widget. */
  setStatus(key: string, text: string | undefined): void;
  setWidget(key: string, content: WidgetContent, options?: { placement?: "aboveEditor" | "belowEditor" }): void;
  /** Both are widgets: the header stays until the first prompt, and the footer joins pith's own. */
  setHeader(content: WidgetContent): void;
  setFooter(create?: (tui: Tui, theme: Theme, data: { getGitBranch(): string | null }) => Component): void;
  setTitle(title: string): void;
  setEditorText(text: string): void;
  getEditorText(): string;
  /** Outside the terminal it returns text as it is. */
  readonly theme: Theme;
}

/** Of the escape sequences in its lines, only styles reach the terminal. */
export interface Component {
  render(width: number): readonly string[];
  /** Gets the bytes of one key. Test them with `matchesKey`. */
  handleInput?(bytes: string): void;
  invalidate?(): void;
  dispose?(): void;
}

/** The colours are accent, success, warning, error, muted and dim. Other names, and backgrounds, change nothing. */
export type Theme = Record<"fg" | "bg", (colour: string, text: string) => string> &
  Record<"getFgAnsi" | "getBgAnsi", (colour: string) => string> &
  Record<"bold" | "italic" | "underline" | "inverse" | "strikethrough", (text: string) => string>;
export type Tui = { requestRender(): void; readonly terminal: { columns: number; rows: number } };
export type WidgetContent = string[] | ((tui: Tui, theme: Theme) => Component) | undefined;
export type DialogFactory<T> = (
  tui: Tui,
  theme: Theme,
  keybindings: { matches(bytes: string, action: string): boolean },
  done: (answer: T) => void,
) => core.MaybePromise<Component>;

/** `expanded` is the pager's view. */
export type RenderOptions = { expanded: boolean; isPartial: boolean };
/** `state` is the renderers' own, and lasts for the call. */
export type RenderContext = RenderOptions & { args: object; toolCallId: string; state: object; invalidate(): void };
export type Renderer<Item> = (item: Item, options: RenderOptions, theme: Theme) => Component | undefined;

/** pith draws an error itself, and whatever a renderer fails on. */
export interface ToolRenderers<Args = object, Details = unknown> {
  renderCall?(args: Args, theme: Theme, context: RenderContext): Component;
  renderResult?(result: core.ToolResult<Details>, how: RenderOptions, theme: Theme, context: RenderContext): Component;
}

export interface SessionReader {
  /** From the root to the leaf. Rebuild state from this, and it follows branches. */
  getBranch(): core.Entry[];
  /** Of every branch, in the order written. */
  getEntries(): core.Entry[];
  getEntry(id: string): core.Entry | undefined;
  getLeafEntry(): core.Entry | undefined;
  getLeafId(): string | null;
  getLabel(id: string): string | undefined;
  getHeader(): core.Header;
  getCwd(): string;
  getSessionId(): string;
  getSessionFile(): string | undefined;
  getSessionName(): string | undefined;
}

export interface ToolDefinition<Parameters extends TSchema = TSchema, Details = unknown>
  extends Omit<core.Tool<Parameters, Details>, "execute">,
    ToolRenderers<Static<Parameters>, Details> {
  label?: string;
  /** Both join the system prompt while the tool is active. */
  promptSnippet?: string;
  promptGuidelines?: string[];
  /** A throw becomes an error result. */
  execute(
    toolCallId: string,
    args: Static<Parameters>,
    signal: AbortSignal,
    onUpdate: (partial: core.ToolResult<Details>) => void,
    ctx: ExtensionContext,
  ): core.MaybePromise<core.ToolResult<Details>>;
}

export interface CommandDefinition {
  description?: string;
  getArgumentCompletions?(prefix: string): core.MaybePromise<Completion[] | null>;
  handler(args: string, ctx: ExtensionCommandContext): unknown;
}

export interface ShortcutDefinition {
  description?: string;
  handler(ctx: ExtensionContext): unknown;
}

/** What an extension's handler finds on these events besides the fields of hooks.ts. */
interface MoreFields {
  before_agent_start: { systemPromptOptions: BuildSystemPromptOptions; message?: NewMessage };
  turn_start: { turnIndex: number; timestamp: number };
  turn_end: { turnIndex: number };
  message_update: { message: core.AssistantMessage };
}
type More<Name> = Name extends keyof MoreFields ? MoreFields[Name] : unknown;

type ExtensionHandler<Name extends core.EventName> = (
  event: core.EventOf<Name> & More<Name>,
  ctx: ExtensionContext,
) => core.MaybePromise<(core.ResultOf<Name> & Partial<More<Name>>) | undefined> | core.MaybePromise<void>;

export interface BuildSystemPromptOptions {
  readonly cwd: string;
  readonly selectedTools: readonly string[];
  readonly skills: readonly { name: string; description?: string; filePath: string }[];
  /** Text that is put here is added to the system prompt. */
  readonly sections: Record<string, string>;
}

export type Completion = { value: string; label: string };
export type NewMessage = Pick<core.CustomMessage, "customType" | "content" | "display" | "details">;

export interface SlashCommandInfo {
  name: string;
  description?: string;
  source: "extension" | "prompt" | "skill";
  sourceInfo: core.SourceInfo;
}

export interface ExecOptions extends core.DialogOptions {
  cwd?: string;
  /** Gets the output as it comes. */
  onStdout?(chunk: Uint8Array): void;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  code: number;
  killed: boolean;
}
