import { runInNewContext } from "node:vm";
import { type Schema, Validator } from "@cfworker/json-schema";
import type { Answer, Decision } from "../decision.ts";
import { type Json, type JsonObject, sameJson } from "../json.ts";

const ACTIONS: Record<Decision["kind"], readonly Answer["action"][]> = {
  approval: ["approve", "reject"],
  checkpoint: ["approve", "reject"],
  question: ["answer", "reject"],
  in_doubt: ["retry", "resolve", "reject"],
};

const SCHEMA_CHECK_MS_MAX = 1000;

function schemaMisfit(schema: JsonObject, value: Json): string | undefined {
  const check = (): string | undefined => {
    const { errors } = new Validator(structuredClone(schema) as Schema, "2020-12").validate(value);
    const deepest = errors.at(-1);
    return deepest && `The answer does not fit the schema at ${deepest.instanceLocation}: ${deepest.error}`;
  };
  try {
    // A program wrote the schema, and a pattern in it can backtrack for ever.
    return runInNewContext("check()", { check }, { timeout: SCHEMA_CHECK_MS_MAX }) as string | undefined;
  } catch (error) {
    return `The question's schema cannot be checked: ${(error as Error).message}`;
  }
}

function valueMisfit({ choices, schema }: Decision, value: Json | undefined): string | undefined {
  if (value === undefined) return "An answer needs a value.";
  if (choices && !choices.some((choice) => sameJson(choice, value))) {
    return `The answer must be one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}.`;
  }
  if (schema) return schemaMisfit(schema, value);
  return choices || typeof value === "string" ? undefined : "The answer must be text.";
}

/** Says why an answer does not fit a decision, or nothing if it does. */
export function answerMisfit(decision: Decision, answer: Answer): string | undefined {
  const { kind, calls = [] } = decision;
  if (!ACTIONS[kind].includes(answer.action)) {
    return `A decision of kind ${kind} takes ${ACTIONS[kind].join(" or ")}, not ${answer.action}.`;
  }
  const extra = (["args", "grant", "remember"] as const).find((key) => answer[key] !== undefined);
  if (extra && !(kind === "approval" && answer.action === "approve")) {
    return `"${extra}" goes only with approving a call.`;
  }
  if (answer.args && answer.args.length !== calls.length) {
    return `"args" needs one object for each of the ${calls.length} calls, and has ${answer.args.length}.`;
  }
  // Ignoring it would send the old arguments while the approver believes that they were edited.
  if (kind === "approval" && answer.value !== undefined && answer.value !== null) {
    return `An approval takes no "value". To edit the arguments, give "args".`;
  }
  return answer.action === "answer" ? valueMisfit(decision, answer.value) : undefined;
}
