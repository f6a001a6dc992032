// A server's request for input becomes a question for a person.
import { isJsonObject, type Json, type JsonObject, type Question } from "@reprise/contracts";
import { unlessAborted } from "@reprise/waiting";
import type { Flight } from "./flight.ts";

export type ElicitationReply = { action: "accept"; content?: JsonObject } | { action: "decline" | "cancel" };

function questionOf(server: string, { message, mode, url, requestedSchema }: JsonObject): Question {
  const question = `The server "${server}" asks: ${typeof message === "string" ? message : ""}`;
  if (mode === "url")
    return {
      question: `${question}\nOpen ${String(url)} and confirm when you are done.`,
      schema: { type: "boolean" },
    };
  return { question, schema: isJsonObject(requestedSchema) ? requestedSchema : { type: "object" } };
}

function replyOf(answer: Json | undefined): ElicitationReply {
  if (answer === true) return { action: "accept" };
  return isJsonObject(answer) ? { action: "accept", content: answer } : { action: "decline" };
}

/**
 * `candidates` are the calls that the question may belong to, likeliest first. Over stdio and SSE the older protocol
 * does not say, so all their clocks stand still, and the question moves on when the call that holds it ends.
 */
export async function elicit(
  server: string,
  params: JsonObject,
  candidates: readonly Flight[],
): Promise<ElicitationReply> {
  const question = questionOf(server, params);
  const ended = new Set<Flight>();
  for (const flight of candidates) {
    flight.clock.pause();
    void flight.landed.then(() => ended.add(flight));
  }
  try {
    for (const flight of candidates) {
      if (ended.has(flight)) continue;
      const asked = flight.call.ask(question).then(replyOf, (): ElicitationReply => ({ action: "cancel" }));
      const reply = await unlessAborted(Promise.race([asked, flight.landed]), flight.signal);
      if (reply) return reply;
    }
    return { action: "cancel" };
  } finally {
    for (const flight of candidates) flight.clock.resume();
  }
}
