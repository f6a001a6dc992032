import { type Answer, type Decision, isLikeThis, mayBeReads } from "@reprise/contracts";
import { blankOf, SchemaChecker } from "@reprise/schema";
import { type Json, type JsonObject, sameJson } from "@reprise/util/json";

const ACTIONS: Record<Decision["kind"], readonly Answer["action"][]> = {
  approval: ["approve", "reject"],
  checkpoint: ["approve", "reject"],
  question: ["answer", "reject"],
  in_doubt: ["retry", "resolve", "reject"],
  repeat: ["reuse", "retry", "reject"],
};

const answers = new SchemaChecker({ subject: "answer", checksFormats: true });

/** The program relies on its schema and nobody checks after us, so an answer that cannot be checked is refused. */
function validateAgainstSchema(schema: JsonObject, value: Json): string | undefined {
  const fit = answers.check(schema, value);
  if (fit.kind === "valid") return undefined;
  return fit.kind === "invalid"
    ? `The answer does not fit the schema: ${fit.problems}.`
    : `The question's schema cannot be checked: ${fit.reason}`;
}

const results = new SchemaChecker({ subject: "result", checksFormats: false });

/** A result that the program cannot use makes it throw, as if the write had failed. */
function validateResult({ schema }: Decision, value: Json = null): string | undefined {
  const fit = schema && results.check(schema, value);
  if (fit?.kind === "unchecked")
    return `The result cannot be checked against the tool's output schema: ${fit.reason}`;
  if (fit?.kind !== "invalid") return undefined;
  return `The program needs the result that the tool would have given, such as ${JSON.stringify(blankOf(schema))}: ${fit.problems}.`;
}

function validateValue({ choices, schema }: Decision, value: Json | undefined): string | undefined {
  if (value === undefined) return "An answer needs a value.";
  if (choices && !choices.some((choice) => sameJson(choice, value))) {
    return `The answer must be one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}.`;
  }
  if (schema) return validateAgainstSchema(schema, value);
  return choices || typeof value === "string" ? undefined : "The answer must be text.";
}

/** Says why an answer does not fit a decision, or nothing if it does. */
export function validateAnswer(decision: Decision, answer: Answer): string | undefined {
  const { kind, calls = [] } = decision;
  if (!ACTIONS[kind].includes(answer.action)) {
    return `A decision of kind ${kind} takes ${ACTIONS[kind].join(" or ")}, not ${answer.action}.`;
  }
  const extra = (["args", "grant", "remember", "preview", "leaveOut"] as const).find(
    (key) => answer[key] !== undefined,
  );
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
  if (answer.remember === "read_only" && !mayBeReads(decision)) {
    const tool = calls.find(({ declaresWrite }) => declaresWrite)?.tool;
    return `${tool} declares that it writes, so it cannot be remembered as a read.`;
  }
  if (isLikeThis(answer.remember)) {
    if (!decision.likeThis) return `This decision offers no rule for calls like this.`;
    if (answer.args) return `The rule is drawn from the call as it was shown, so it cannot go with "args".`;
  }
  if (answer.action === "resolve") return validateResult(decision, answer.value);
  return answer.action === "answer" ? validateValue(decision, answer.value) : undefined;
}
