// The whole tree as one page with no script and nothing to fetch. Other branches fold away where they leave.

import { messageIn, plainText, type Session, type Tool } from "../../../core.ts";
import { diffLineKind } from "../../../shared/style.ts";
import { previewOf, type TreeNode, treeNodes } from "../tree.ts";
import { type Card, cardFor, MARK, overview, type Part } from "./cards.ts";
import style from "./page.css" with { type: "text" };

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const MAX_UNFOLDED_LINES = 12;

export function* htmlExport(session: Session, tools: Tool[] = []): Generator<string> {
  const { title, facts } = overview(session);
  yield `<!doctype html>${MARK}\n<html lang="en">\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">\n`;
  yield `<meta http-equiv="Content-Security-Policy" content="${POLICY}">\n`;
  yield `<title>${escaped(title)}</title>\n<style>${style}</style>\n<body>\n<h1>${escaped(title)}</h1>\n`;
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
      if (!first) continue;
      const opening = `<details class="branch"><summary>Another branch: ${escaped(first)}</summary>\n`;
      stack.push("</details>\n", node, opening);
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
