// Arguments as models and clients really send them.
import { answer as fullAnswer } from "@reprise/contracts";
import { isJsonObject, tryParseJson } from "@reprise/util/json";

type Input = Readonly<Record<string, unknown>>;

/** Listed as objects or arrays, and often sent as the JSON text of one. */
const STRUCTURED = new Set(["args", "tasks", "options", "answer", "command"]);
const BARE_COMMANDS = new Set(["abort", "pause", "resume"]);

function unquoted(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  return tryParseJson(value) ?? value;
}

function isBlank(value: unknown): boolean {
  const isEmpty = (Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0;
  return value === null || value === "" || isEmpty;
}

/** Whether a client that must send every argument has only filled this one in. */
function isFiller(key: string, value: unknown, { action, tasks, capability }: Input): boolean {
  // Dropping an empty program could leave an intent alone, which runs a capability.
  if (key === "code" && value === "") return !isBlank(tasks ?? null) || !isBlank(capability ?? null);
  if (key === "path" && value === "") return action !== "page";
  if (key === "args") return value === null || value === "";
  return isBlank(value) || (key === "offset" && value === 0);
}

/** "approve" and "reject" could be a checkpoint's verdict, and an object with a field of an answer half of one. */
function isBareValue(answer: unknown): boolean {
  if (isJsonObject(answer)) return !Object.keys(answer).some((key) => Object.hasOwn(fullAnswer.shape, key));
  return answer !== "approve" && answer !== "reject";
}

/** `action: "abort"`, `command: "pause"` and `answer: "Paris"` can each mean only one thing. */
function inFull(input: Input): Input {
  const { action, command, answer } = input;
  if (typeof action === "string" && BARE_COMMANDS.has(action) && command === undefined)
    return { ...input, action: "command", command: { type: action } };
  if (action === "command" && typeof command === "string") return { ...input, command: { type: command } };
  const isAnswering = (action === "answer" || action === "fork") && answer !== undefined;
  return isAnswering && isBareValue(answer)
    ? { ...input, answer: { action: "answer", value: answer } }
    : input;
}

export function normalizeInput(given: Input): Input {
  const entries = Object.entries(given).map(
    ([key, value]) => [key, STRUCTURED.has(key) ? unquoted(value) : value] as const,
  );
  const input = Object.fromEntries(entries);
  return inFull(Object.fromEntries(entries.filter(([key, value]) => !isFiller(key, value, input))));
}
