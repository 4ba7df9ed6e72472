// Turns whatever went wrong into a kind for programs, and a sentence for people that quotes the vendor.

import { RedirectRefused } from "../io/fetch.ts";
import { TooLong } from "../io/lines.ts";
import { plainText } from "../io/text.ts";
import { codeOf, isObject, messageOf, parseJson } from "../io/values.ts";
import { imagesOf } from "./messages.ts";
import type { Failure, Model, ModelRequest } from "./types.ts";

/** A failure that is already understood. */
export class RequestFailure extends Error {
  constructor(
    readonly kind: Failure["kind"],
    sentence: string,
    readonly delayMs?: number,
  ) {
    super(sentence);
  }
}

/** An error as the vendor sent it: the body of a response, or an event inside a stream. */
export class VendorError extends Error {
  constructor(
    readonly body: unknown,
    readonly response?: Response,
  ) {
    super("The vendor sent an error");
  }
}

const anyOf = (...wordings: string[]): RegExp => new RegExp(wordings.join("|"));

const BAD_KEY = anyOf(
  "(api[ _-]?key|(security|access|bearer|auth) token).{0,30}(invalid|not valid|expired)|token (has |is )?expired",
  "(invalid|incorrect|expired).{0,12}(api[ _-]?key|(access|bearer|auth)[ _]token)",
  "authentication[_ ](error|failed)|unauthenticated",
);
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits)|billing_|credit balance|exceeded_current_quota|^1308 |^1113 /;
const RATE_LIMIT = /rate[_ ]?limit|too many requests|resource_exhausted|tokens per min|throttl|please wait/;
/** One request that is larger than a whole minute's allowance, so waiting cannot help. */
const OVER_ALLOWANCE = /request too large.{0,200}limit \d+, requested \d+/;
/** The first three rows describe the kind. The others are hosts' wordings that fit none of those. */
const OVERFLOW = anyOf(
  "(prompt|input|context|conversation|request|messages)\\b[^.]{0,40}too (long|large|big)",
  "(exceed|(long|larg|great)er than|overflow|not fit)[^.]{0,50}(context|(prompt|input|model|sequence|token) (length|limit))",
  "(context|prompt|input)[_ ]?(window|length|size|tokens?|exceeds)[^.]{0,50}(exceed|overflow|max length|must (be|have))",
  "request_too_large|too many (input )?tokens|token limit exceeded|decoded body exceeds",
  "(maximum|configured) (context|prompt|model) (length|size)",
  "reduce the length of the messages|range of input length|`inputs` tokens",
);
const IMAGE = /image|\bvision|multimodal|mmproj/;
/** llama.cpp reports these with status 500, though the same request can only fail again. */
const TEMPLATE = /jinja|chat.template/;
/** A second sample may well be a valid call. */
const BAD_GENERATION = /tool_use_failed/;
const BAD_REQUEST = /invalid_request|invalid_prompt|not_found|permission|policy/;

/** For an event of a stream. vLLM's errors can be flat, with only `object` to mark them. */
export function isVendorError(event: unknown): boolean {
  return isObject(event) && Boolean(event.error || event.object === "error");
}

/** `keyFrom` is the file or variable that held the key, if one was sent. */
export function explain(error: unknown, request: ModelRequest, keyFrom?: string): RequestFailure {
  if (error instanceof RequestFailure) return error;
  if (error instanceof VendorError) return explainVendorError(error, request, keyFrom);
  return new RequestFailure("refused", `The request to ${request.model.provider} failed: ${quote(messageOf(error))}`);
}

/** For what `fetch` or its body throws. */
export function connectionFailure(error: unknown, { provider, baseUrl }: Model): RequestFailure {
  if (error instanceof TooLong)
    return new RequestFailure("refused", `${provider} ${error.message}. Check its baseUrl.`);
  if (error instanceof RedirectRefused) {
    return new RequestFailure("refused", `${error.message} If that address is right, put it in models.json.`);
  }
  const what = `The connection to ${provider} at ${new URL(baseUrl).host} failed (${codeOf(error) || messageOf(error)})`;
  const next = "Check that the server is running and that your network and proxy settings are right.";
  return Object.assign(new RequestFailure("network", `${what}. ${next}`), { cause: error });
}

export function cutOff({ provider }: Model): RequestFailure {
  return new RequestFailure("network", `The reply from ${provider} was cut off before its end. ${NEXT_STEP.network}`);
}

/** For a stop reason that is no ordinary ending, such as a content filter. */
export function badStop({ id, provider }: Model, reason: string, detail?: string | null): RequestFailure {
  if (OVERFLOW.test(reason)) return new RequestFailure("overflow", `${tooLong(id)}. ${NEXT_STEP.overflow}`);
  if (/error|malformed|resource|deadline|pause_turn|schema_enforcement|unexpected_tool/i.test(reason)) {
    return new RequestFailure("network", `${provider} broke off the reply (${reason}). ${NEXT_STEP.network}`);
  }
  const why = detail ? `: ${quote(detail)}` : ".";
  return new RequestFailure("refused", `${id} declined to answer (${reason})${why} Rephrase, or try another model.`);
}

export const NEXT_STEP = {
  rateLimit: "Wait a little, or switch to another model.",
  overflow: "Run /compact, start a new session, or switch to a model with a larger window.",
  network: "Try again in a moment.",
  forbidden:
    "Check that your account may use this model from where you are, and that no proxy or firewall is in the way.",
  image: "Send a smaller or different image, or switch to a model that reads images.",
};

function tooLong(modelId: string): string {
  return `The conversation is too long for ${modelId}`;
}

/** The wait that a response asks for, in milliseconds. A value that makes no sense counts as none. */
function askedDelay(headers: Headers): number | undefined {
  const after = headers.get("retry-after");
  const readings = [
    Number(headers.get("retry-after-ms") || Number.NaN),
    Number(after || Number.NaN) * 1000,
    after?.endsWith("GMT") ? Date.parse(after) - Date.now() : Number.NaN,
  ];
  return readings.find((delay) => Number.isFinite(delay) && delay >= 0);
}

function explainVendorError({ body, response }: VendorError, request: ModelRequest, keyFrom?: string): RequestFailure {
  const { model, messages } = request;
  const status = response?.status ?? statusIn(body);
  // A chat template's error opens with a piece of the template's source, and a caret under it.
  const said = wordsIn(body)?.replace(/-{12}\sWhile executing[^^]+\^/, "");
  // Never the whole body: it may quote the request, and so any code that the model has read.
  const text = [...labelsIn(body), said?.slice(0, 600)].join(" ").toLowerCase();
  const name = model.provider;
  const failure = (kind: Failure["kind"], what: string, next: string): RequestFailure => {
    const sentence = `${what}${status ? ` (${status})` : ""}${said ? `: ${quote(said)}` : "."} ${next}`;
    return new RequestFailure(kind, sentence, response && askedDelay(response.headers));
  };
  const verdict = response?.headers.get("x-should-retry");
  const hasImages = messages.some((message) => imagesOf(message.content).length > 0);

  if (OVER_ALLOWANCE.test(text)) return failure("overflow", `${tooLong(model.id)} on your plan`, NEXT_STEP.overflow);
  if (status === 402 || NO_CREDIT.test(text)) {
    return failure("refused", `Your ${name} account is out of credit`, "Add credit, or switch to another model.");
  }
  if (status === 429 || RATE_LIMIT.test(text)) {
    const kind = verdict === "false" || status === 413 ? "refused" : "rateLimit";
    return failure(kind, `${name} is limiting your requests`, NEXT_STEP.rateLimit);
  }
  if (status === 401 || BAD_KEY.test(text)) {
    const what = keyFrom ? `key from ${keyFrom}` : "credentials";
    return failure("auth", `${name} did not accept your ${what}`, `Check it, or run \`pith login ${name}\`.`);
  }
  if (status === 403) return failure("refused", `${name} does not allow this request`, NEXT_STEP.forbidden);
  const isAboutImages = IMAGE.test(text) ? !/token|context/.test(text) : /bytes|payload|entity/.test(text);
  if (hasImages && (status === 413 || isAboutImages)) {
    return failure("image", `${name} rejected an image`, NEXT_STEP.image);
  }
  if (status === 413 || OVERFLOW.test(text)) return failure("overflow", tooLong(model.id), NEXT_STEP.overflow);

  const passing = status ? status >= 500 || status === 408 || status === 409 : !BAD_REQUEST.test(text);
  if (verdict ? verdict === "true" : (passing && !TEMPLATE.test(text)) || BAD_GENERATION.test(text)) {
    return failure("network", `${name} had an error`, NEXT_STEP.network);
  }
  const next =
    status === 404
      ? `Check the model id "${model.id}", and the baseUrl and api that lead to ${response?.url || model.baseUrl}.`
      : "Check this model's settings with `pith doctor`, or switch to another model.";
  return failure("refused", `${name} rejected the request`, next);
}

/** An error's names for programs, its code first. */
function labelsIn(body: unknown): unknown[] {
  const outer = Array.isArray(body) ? body[0] : body;
  const error = isObject(outer) && isObject(outer.error) ? outer.error : outer;
  return isObject(error) ? [error.code, error.status_code, error.type, error.status] : [];
}

/** An error inside a stream may carry the status that it would have had. */
function statusIn(body: unknown): number | undefined {
  const numbers = labelsIn(body).map(Number);
  return numbers.find((code) => code >= 400 && code < 600);
}

/** The words for people in an error of any shape. Gateways nest one vendor's JSON inside another's message. */
function wordsIn(value: unknown): string | undefined {
  if (Array.isArray(value)) return wordsIn(value[0]);
  if (isObject(value)) {
    const upstream = isObject(value.metadata) ? value.metadata.raw : undefined;
    return [upstream, value.error, value.message, value.detail, value.msg].map(wordsIn).find(Boolean);
  }
  if (typeof value !== "string") return undefined;
  if (/^\s*<\D/.test(value)) return /<title>([^<]{1,200})/i.exec(value)?.[1];
  return /^\s*(\{|\[\s*\{)/.test(value) ? wordsIn(parseJson(value)) : value.trim();
}

/** One harmless line that ends as a sentence does. */
function quote(words: string): string {
  const line = plainText(words.slice(0, 2000)).replace(/\s+/g, " ").trim();
  if (line.length > 400) return `${line.slice(0, 400).toWellFormed()}…`;
  return /[.!?。]$/.test(line) ? line : `${line}.`;
}
