// A server's request for input becomes a question for a person.
import type { Question } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { unlessAborted } from "@reprise/util/waiting";
import { normalizeSchema } from "../protocol/schema.ts";
import type { ActiveCall } from "./active-call.ts";
import type { ToolCall, CallResult, UrlElicitationRequired } from "./call.ts";

const PAGES_MAX = 10;

export type ElicitationReply = { action: "accept"; content?: JsonObject } | { action: "decline" | "cancel" };

/** In the form that a browser would go to, so that what a person reads is where they land. */
function webAddress(url: Json | undefined): string | undefined {
  const parsed = typeof url === "string" ? URL.parse(url) : null;
  return parsed && /^https?:$/.test(parsed.protocol) ? parsed.href : undefined;
}

/** Gives nothing for an address that is not the web's, which no person should be told to open. */
function questionOf(
  server: string,
  { message, mode, url, requestedSchema }: JsonObject,
): Question | undefined {
  const question = `The server "${server}" asks: ${typeof message === "string" ? message : ""}`;
  if (mode !== "url" && (mode === "form" || !url))
    return {
      question,
      schema: isJsonObject(requestedSchema) ? normalizeSchema(requestedSchema) : { type: "object" },
    };
  const address = webAddress(url);
  if (address === undefined) return undefined;
  return {
    question: `${question}\nOpen ${address} and confirm when you are done.`,
    schema: { type: "boolean" },
  };
}

/** The error for a call that ends without the visit. */
export function urlElicitationError({ message, pages }: UrlElicitationRequired): CallResult {
  const addresses = pages.slice(0, PAGES_MAX).map(({ url }) => webAddress(url));
  const need = addresses.includes(undefined)
    ? "The server wants a person to open an address that is not http or https, so it was not shown."
    : `The server wants a person to open ${addresses.join(" and ")} first.`;
  return { kind: "error", message: `${message}\n${need}` };
}

/** Says whether a person has confirmed each page. */
export async function confirmUrls(
  server: string,
  { message, pages }: UrlElicitationRequired,
  call: ToolCall,
): Promise<boolean> {
  const questions = pages
    .slice(0, PAGES_MAX)
    .map((page) => questionOf(server, { message, ...page, mode: "url" }));
  if (!questions.every((question) => question !== undefined)) return false;
  for (const question of questions) {
    const answer = await unlessAborted(call.ask(question), call.signal).catch(() => undefined);
    if (answer !== true) return false;
  }
  return true;
}

function defaultsOf({ schema }: Question): JsonObject {
  const fields = Object.entries(isJsonObject(schema?.properties) ? schema.properties : {});
  return Object.fromEntries(
    fields.flatMap(([name, field]) =>
      isJsonObject(field) && field.default !== undefined ? [[name, field.default]] : [],
    ),
  );
}

/** A field that the answer leaves out has its default. */
function replyOf(question: Question, answer: Json | undefined): ElicitationReply {
  if (answer === true) return { action: "accept" };
  return isJsonObject(answer)
    ? { action: "accept", content: { ...defaultsOf(question), ...answer } }
    : { action: "decline" };
}

/**
 * `candidates` are the calls of one run that the question may belong to, likeliest first. All their time-outs are
 * paused, and the question moves on when the call that holds it ends.
 */
export async function elicit(
  server: string,
  params: JsonObject,
  candidates: readonly ActiveCall[],
): Promise<ElicitationReply> {
  const question = questionOf(server, params);
  if (!question) return { action: "decline" };
  const ended = new Set<ActiveCall>();
  for (const active of candidates) {
    active.timeout.pause();
    void active.settled.then(() => ended.add(active));
  }
  try {
    for (const active of candidates) {
      if (ended.has(active)) continue;
      const asked = active.call.ask(question).then(
        (answer) => replyOf(question, answer),
        (): ElicitationReply => ({ action: "cancel" }),
      );
      const reply = await unlessAborted(Promise.race([asked, active.settled]), active.signal);
      if (reply) return reply;
    }
    return { action: "cancel" };
  } finally {
    for (const active of candidates) active.timeout.resume();
  }
}
