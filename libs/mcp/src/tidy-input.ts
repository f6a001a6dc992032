// Arguments as models and clients really send them.
import { isJsonObject } from "@reprise/contracts";

type Input = Readonly<Record<string, unknown>>;

/** Listed as objects or arrays, and often sent as the JSON text of one. */
const STRUCTURED = new Set(["args", "tasks", "options", "answer", "command"]);

function unquoted(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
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

export function tidyInput(given: Input): Input {
  const entries = Object.entries(given).map(
    ([key, value]) => [key, STRUCTURED.has(key) ? unquoted(value) : value] as const,
  );
  const input = Object.fromEntries(entries);
  return Object.fromEntries(entries.filter(([key, value]) => !isFiller(key, value, input)));
}
