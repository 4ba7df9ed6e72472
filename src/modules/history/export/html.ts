// The whole tree as one page with no script and nothing to fetch. Other branches fold away where they leave.

import type { Tool } from "../../../core/agent/types.ts";
import { plainText } from "../../../core/io/text.ts";
import { messageIn } from "../../../core/session/entries.ts";
import type { Session } from "../../../core/session/session.ts";
import { diffLineKind } from "../../../shared/style.ts";
import { previewOf, type TreeNode, treeNodes } from "../tree.ts";
import { type Card, cardFor, MARK, overview, type Part } from "./cards.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const MAX_UNFOLDED_LINES = 12;

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --dim: light-dark(#667, #99a); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
body > h1 { font-size: 1.4rem; margin-bottom: .3rem; }
article { margin: .8rem 0; padding: .3rem .9rem; border-left: 3px solid var(--line); }
article.user { border-color: #38f; background: #38f1; margin-top: 1.6rem; }
article.assistant { border-color: #2a7; }
article.error { border-color: #e44; background: #e441; }
article.note { border-color: #c92; }
header, summary, .fact { color: var(--dim); font-size: .85rem; }
header { display: flex; flex-wrap: wrap; gap: 0 .6rem; }
header span { margin-left: auto; }
mark { border-radius: .3rem; padding: 0 .4rem; }
summary { cursor: pointer; }
p, pre, .text { margin: .4rem 0; }
pre, .text { white-space: pre-wrap; }
pre { background: #8881; padding: .5rem .7rem; border-radius: .3rem; font-size: .82rem; }
ins, del { display: block; text-decoration: none; }
ins { background: #2a73; }
del { background: #e443; }
img { max-width: 100%; }
table { border-collapse: collapse; }
td, th { border: 1px solid var(--line); padding: .2rem .6rem; }
.branch { margin: .8rem 0; padding: .4rem .8rem; border: 1px dashed var(--dim); border-radius: .4rem; }
`;

export function* htmlExport(session: Session, tools: Tool[] = []): Generator<string> {
  const { title, facts } = overview(session);
  yield `<!doctype html>${MARK}\n<html lang="en">\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">\n`;
  yield `<meta http-equiv="Content-Security-Policy" content="${POLICY}">\n`;
  yield `<title>${escaped(title)}</title>\n<style>${STYLE}</style>\n<body>\n<h1>${escaped(title)}</h1>\n`;
  for (const fact of facts) yield `<div class="fact">${escaped(fact)}</div>\n`;
  yield* renderTree(session, tools);
  yield "</body>\n</html>\n";
}

/** A stack of nodes and ready markup takes the place of recursion. */
function* renderTree(session: Session, tools: Tool[]): Generator<string> {
  const active = new Set(session.branch());
  const stack: (TreeNode | string)[] = [];
  const pushSiblings = (nodes: TreeNode[], onActiveBranch: boolean): void => {
    const main = onActiveBranch ? nodes.find((node) => active.has(node.entry)) : nodes[0];
    if (main) stack.push(main);
    for (const node of nodes.toReversed()) {
      const first = node !== main && firstPreview(node, tools);
      if (first)
        stack.push(
          "</details>\n",
          node,
          `<details class="branch"><summary>Another branch: ${escaped(first)}</summary>\n`,
        );
    }
  };
  pushSiblings(treeNodes(session), true);
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next === "string") {
      yield next;
      continue;
    }
    const card = cardFor(next.entry, tools);
    if (card) yield renderCard(card, next.label);
    pushSiblings(next.children, active.has(next.entry));
  }
}

/** Undefined for a branch that holds no message, such as the record of a move. */
function firstPreview(root: TreeNode, tools: Tool[]): string | undefined {
  for (let level = [root]; level.length > 0; level = level.flatMap((node) => node.children)) {
    const message = level.map((node) => messageIn(node.entry)).find(Boolean);
    if (message) return previewOf(message, tools) || message.role;
  }
}

function renderCard({ kind, title, note = "", parts }: Card, label?: string): string {
  const header = `<b>${escaped(title)}</b>${label ? `<mark>${escaped(label)}</mark>` : ""}<span>${escaped(note)}</span>`;
  return `<article class="${kind}"><header>${header}</header>\n${parts.map(renderPart).join("\n")}</article>\n`;
}

function renderPart(part: Part): string {
  if (part.kind === "image")
    return `<img alt="An attached image" src="data:${escaped(part.mimeType)};base64,${escaped(part.data)}">`;
  if (part.kind === "markdown") return renderMarkdown(part.text);
  if (part.kind === "diff") return `<pre>${part.text.trimEnd().split("\n").map(renderDiffLine).join("")}</pre>`;
  const body =
    part.kind === "code" ? `<pre>${escaped(part.text)}</pre>` : `<div class="text">${escaped(part.text)}</div>`;
  const lines = part.kind === "code" ? part.text.split("\n").length : 0;
  const title = part.title ?? (lines > MAX_UNFOLDED_LINES ? `${lines} lines` : undefined);
  return title ? `<details><summary>${escaped(title)}</summary>${body}</details>` : body;
}

function renderDiffLine(line: string): string {
  const kind = diffLineKind(line);
  if (kind === "added") return `<ins>${escaped(line)}</ins>`;
  return kind === "removed" ? `<del>${escaped(line)}</del>` : `${escaped(line)}\n`;
}

/** With raw HTML off, every tag in the result is the parser's own, so its links and images can be matched safely. */
function renderMarkdown(source: string): string {
  return Bun.markdown
    .html(plainText(source), { noHtmlBlocks: true, noHtmlSpans: true })
    .replace(/<a href="(?!https?:)[^>]*>/g, "<a>")
    .replace(/<img src="([^"]*)"[^>]*>/g, "(image: $1)");
}

function escaped(raw: string): string {
  return Bun.escapeHTML(plainText(String(raw)));
}
