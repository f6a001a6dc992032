import type { ModelEntry } from "@reprise/config";
import { isJsonObject, type Json, parseJson } from "@reprise/util/json";
import { proxiedFetch } from "@reprise/util/proxy";
import type OpenAI from "openai";
import { z } from "zod";
import type { Prompt } from "../prompt/prompt.ts";
import { RAISE_CONTEXT, wasCut } from "../prompt/tokens.ts";
import { cut } from "../text/fit.ts";

const REPLY_BYTES_MAX = 1024 * 1024;
const REASON_CHARS_MAX = 300;
const SECRET_CHARS_MIN = 4;
/** Stand-in keys, such as "ollama" and "lm-studio", also occur as words and in paths. Only errors lose those. */
const COULD_BE_A_WORD = /^(?:.{1,7}|[A-Za-z_-]{1,15})$/;
const SECRET_NAME = /auth|key|token|secret|cookie|sig/i;

/** A server refuses these parameters in a request that offers no tool. */
const WITHOUT_TOOLS = { tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined };

const withUsage = z.object({
  usage: z.object({
    prompt_tokens: z.number(),
    prompt_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
  }),
});

/** The node gave no usable reply. The message is fit to be stored and shown. */
export class NodeError extends Error {
  override readonly name = "NodeError";
}

function secretsOf({ apiKey = "", headers, url }: ModelEntry): string[] {
  const named = [...Object.entries(headers), ...new URL(url).searchParams];
  const values = named.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value);
  return [apiKey, ...values.map((value) => value.replace(/^(Bearer|Basic) /i, ""))]
    .filter(({ length }) => length >= SECRET_CHARS_MIN)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause !== undefined ? rootCause(error.cause) : error;
}

function redacted(text: string, secrets: readonly string[]): string {
  return secrets.reduce((left, secret) => left.replaceAll(secret, "[secret]"), text);
}

/** A proxy's error page says all that it has to say in its title. */
function withoutMarkup(said: string): string {
  const start = said.search(/<(?:!doctype|html)/i);
  if (start < 0) return said;
  const title = /<title>([^<]*)/i.exec(said)?.[1]?.trim() ?? "";
  return `${said.slice(0, start)}with a web page${title && `: ${title}`}`;
}

/** The setting that would help, for the two refusals that a first configuration meets. */
function remedyFor(said: string, hadTools: boolean): string {
  if (/context (?:size|length|window)/i.test(said))
    return " Raise the context on its server, or lower this model's contextChars.";
  return hadTools && /\btools?\b/i.test(said) ? " If it takes no tools, give it toolCalls: text." : "";
}

/** LM Studio, OpenRouter and proxies report errors with the status 200, even beside part of a reply. */
function checkForError(body: Json): void {
  const [choice] = isJsonObject(body) && Array.isArray(body.choices) ? body.choices : [];
  for (const { error } of [body, choice].filter(isJsonObject)) {
    // Go's encoder writes an error that is not there as an object of empty fields.
    if (!(isJsonObject(error) ? Object.values(error).some(Boolean) : error)) continue;
    const message = (isJsonObject(error) && error.message) || error;
    const said = typeof message === "string" ? message : JSON.stringify(message);
    throw Object.assign(new Error(`200 ${said}`), { status: 200 });
  }
}

/** A reply to what is left of a prompt may be the answer to another question. */
function checkPromptWasRead(body: Json, messages: Prompt["messages"]): void {
  const { usage } = withUsage.safeParse(body).data ?? {};
  if (!usage) return;
  // Some proxies count what was in their cache apart.
  const cached = usage.prompt_tokens_details?.cached_tokens ?? 0;
  const tokens = usage.prompt_tokens + (cached > usage.prompt_tokens ? cached : 0);
  if (!wasCut(messages, tokens)) return;
  throw new NodeError(`Its server cut the prompt to ${tokens} tokens. ${RAISE_CONTEXT}`);
}

/** One configured endpoint. */
export class ModelNode {
  readonly entry: ModelEntry;
  readonly #secrets: readonly string[];
  #client: Promise<OpenAI> | undefined;

  constructor(entry: ModelEntry) {
    this.entry = entry;
    this.#secrets = secretsOf(entry);
  }

  /** Gives the reply's body, unchecked. Throws `NodeError`, or the signal's reason. */
  async complete({ messages, tools }: Prompt, signal: AbortSignal): Promise<unknown> {
    const client = await (this.#client ??= this.#connect());
    const { model, parameters, timeoutMs } = this.entry;
    const offered = tools.map((tool) => ({ type: "function" as const, function: tool }));
    const request = {
      ...parameters,
      model,
      stream: false as const,
      messages: [...messages],
      ...(tools.length > 0 ? { tools: offered } : WITHOUT_TOOLS),
    };
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      const options = { signal: AbortSignal.any([signal, timeout]) };
      const response = await client.chat.completions.create(request, options).asResponse();
      const body = parseJson(await response.text());
      checkForError(body);
      checkPromptWasRead(body, messages);
      return body;
    } catch (error) {
      signal.throwIfAborted();
      const reason = timeout.aborted
        ? `It did not answer in ${timeoutMs} ms.`
        : this.#reasonOf(error, tools.length > 0);
      throw new NodeError(reason);
    }
  }

  /** Every option that would otherwise come from an OPENAI_* variable is given. */
  async #connect(): Promise<OpenAI> {
    const { OpenAI: Client } = await import("openai");
    const { origin, pathname, searchParams } = new URL(this.entry.url);
    return new Client({
      baseURL: origin + pathname.replace(/\/chat\/completions\/?$/, ""),
      defaultQuery: Object.fromEntries(searchParams),
      apiKey: "unused",
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      // The next node is the retry.
      maxRetries: 0,
      fetch: (url, request) => this.#fetch(String(url), request),
    });
  }

  /** Sends the configured headers and no others, to the configured host and no other. */
  async #fetch(url: string, request: RequestInit | undefined): Promise<Response> {
    const { apiKey } = this.entry;
    const headers = new Headers({ "content-type": "application/json", accept: "application/json" });
    if (apiKey) headers.set("authorization", `Bearer ${apiKey}`);
    for (const [name, value] of Object.entries(this.entry.headers)) headers.set(name, value);
    const response = await proxiedFetch(url, { ...request, headers, redirect: "manual" });
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (bytes > REPLY_BYTES_MAX) throw new NodeError(`Its reply has more than ${REPLY_BYTES_MAX} bytes.`);
      chunks.push(chunk);
    }
    // Servers quote keys back, above all when they refuse them.
    const distinctive = this.#secrets.filter((secret) => !COULD_BE_A_WORD.test(secret));
    const body = redacted(Buffer.concat(chunks).toString(), distinctive);
    return new Response(body || null, {
      status: response.status,
      headers: { "content-type": "application/json" },
    });
  }

  #reasonOf(error: unknown, hadTools: boolean): string {
    const cause = rootCause(error) as Error & { status?: number; code?: unknown };
    if (cause instanceof NodeError) return cause.message;
    if (cause instanceof SyntaxError || cause instanceof RangeError) return "Its reply is not JSON.";
    // The address of a node is the operator's business, so only the code of a network fault is told.
    if (cause.status === undefined)
      return `It could not be reached (${String(cause.code ?? cause.message)}).`;
    const said = withoutMarkup(redacted(cause.message, this.#secrets)).replace(/\s+/g, " ").trim();
    return `It answered ${cut(said, REASON_CHARS_MAX).replace(/\.$/, "")}.${remedyFor(said, hadTools)}`;
  }
}
