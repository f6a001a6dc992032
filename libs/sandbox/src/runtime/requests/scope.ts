// The names that a program finds in scope.
import type { Audience, ProgramScope } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import type { CallEdit, GuestState } from "../../protocol.ts";
import { has } from "../core/behaviors.ts";
import {
  bare,
  defineHidden,
  defineVisible,
  each,
  hasOwn,
  isArray,
  isObject,
  NativeTypeError,
  parse,
  stringify,
  toText,
} from "../core/intrinsics.ts";
import { postSafely } from "../core/turn-report.ts";
import { serialize, spend } from "../values/limits.ts";
import { joinPath, type Path, pathProxy } from "./paths.ts";
import { nextId, originFields, request, type RequestOrigin } from "./requests.ts";

const { isExtensible, keys } = Object;
const state = { messages: [], context: {} };

export function setState({ messages, context }: GuestState): void {
  defineVisible(state, "messages", messages);
  defineVisible(state, "context", context);
}

const edits: CallEdit[] = [];

/** Not enumerable, so that a program which passes its state on sends only what commands have set. */
export function trackEdits(): void {
  defineHidden(state, "edits", edits);
}

export function noteEdit(edit: CallEdit): void {
  // The program may have frozen the list.
  if (isExtensible(edits)) defineVisible(edits, toText(edits.length), edit);
}

function inputJson(input: unknown, callee: string): string | undefined {
  try {
    return input === undefined ? "{}" : serialize(input, "input");
  } catch (cause) {
    const reason = isObject(cause) ? (cause as Error).message : cause;
    throw new NativeTypeError(`The input of ${callee} cannot be written as JSON: ${toText(reason)}`, {
      cause,
    });
  }
}

function kindOf(input: unknown): string {
  if (input === null) return "null";
  if (isArray(input)) return "an array";
  return typeof input === "object" ? "a value whose JSON is not one" : `a ${typeof input}`;
}

function objectJson(input: unknown, callee: string): string {
  const json = inputJson(input, callee);
  if (json?.[0] === "{") return json;
  throw new NativeTypeError(`The input of ${callee} must be an object, not ${kindOf(input)}.`);
}

export function pathJson(path: Path): string {
  let parts = "";
  each(path, (part, index) => (parts += index === 0 ? stringify(part) : `,${stringify(part)}`));
  return `[${parts}]`;
}

function wantsRaw(options: unknown, callee: string): boolean {
  if (options === undefined || options === null || !has("callOptions")) return false;
  const usage = `${callee}(input, { raw: true })`;
  if (typeof options !== "object" || isArray(options)) {
    throw new NativeTypeError(`A tool takes one input, and then options: ${usage}.`);
  }
  each(keys(options), (key) => {
    if (key !== "raw")
      throw new NativeTypeError(`A call has no option ${stringify(key)}. It has only raw: ${usage}.`);
  });
  const raw = hasOwn(options, "raw") ? (options as { raw: unknown }).raw : undefined;
  if (raw === undefined || typeof raw === "boolean") return raw === true;
  throw new NativeTypeError(`The option raw must be true or false: ${usage}.`);
}

function capabilityFields(name: string, input: unknown, options: unknown): string {
  if (options !== undefined && options !== null && has("callOptions")) {
    throw new NativeTypeError(`A capability takes one input and no options: capabilities.${name}(input).`);
  }
  if (name === "") throw new NativeTypeError("Name the capability to run: capabilities.<name>(input).");
  const args = inputJson(input, `capabilities.${name}`);
  if (args === undefined)
    throw new NativeTypeError(`The input of capabilities.${name} cannot be ${kindOf(input)}.`);
  return `"kind":"capability","name":${stringify(name)},"args":${args}`;
}

function callFields(path: Path, input: unknown, options: unknown): string {
  if (path.length > 0 && path[0] === "cap") return capabilityFields(joinPath(path, 1), input, options);
  if (path.length < 2) throw new NativeTypeError("Name a server and a tool: mcp.<server>.<tool>(input).");
  const callee = `mcp.${joinPath(path)}`;
  const raw = wantsRaw(options, callee) ? ',"raw":true' : "";
  return `"kind":"call","path":${pathJson(path)},"args":${objectJson(input, callee)}${raw}`;
}

function questionFields(audience: Audience, callee: string, input: unknown): string {
  const json = objectJson(typeof input === "string" ? bare({ question: input }) : input, callee);
  const { question, choices, schema } = bare(parse(json) as JsonObject);
  if (typeof question !== "string" || question === "") {
    throw new NativeTypeError(`${callee} needs a question: ${callee}({ question: "..." }).`);
  }
  if (choices !== undefined && !(isArray(choices) && choices.length > 0)) {
    throw new NativeTypeError(`The choices of ${callee} must be an array that is not empty.`);
  }
  if (schema !== undefined && (!isObject(schema) || isArray(schema))) {
    throw new NativeTypeError(`The schema of ${callee} must be a JSON Schema object.`);
  }
  return `"kind":"question","audience":"${audience}","question":${json}`;
}

function registerUndo(origin: RequestOrigin, undo: unknown): void {
  const { tool, args } = (isObject(undo) ? undo : bare({})) as { tool?: unknown; args?: unknown };
  if (typeof tool !== "string" || tool === "") {
    throw new NativeTypeError('compensate needs a call: compensate({ tool: "server:tool", args }).');
  }
  const fields = `"tool":${serialize(tool)},"args":${objectJson(args, `the undo ${tool}`)}`;
  spend("undos");
  postSafely("requests", `{"kind":"undo","id":"${nextId()}",${fields}${originFields(origin)}}`);
}

export function createScope(origin: RequestOrigin, args: unknown, deps: unknown): ProgramScope {
  return {
    mcp: pathProxy({
      name: "mcp",
      callableDepth: 2,
      invoke: (path, input, options) => request(origin, "call", () => callFields(path, input, options)),
    }),
    capabilities: pathProxy({
      name: "capabilities",
      callableDepth: 1,
      invoke: (path, input, options) =>
        request(origin, "call", () => capabilityFields(joinPath(path), input, options)),
    }),
    ask: {
      human: (input: unknown) =>
        request(origin, "question", () => questionFields("person", "ask.human", input)),
      agent: (input: unknown) =>
        request(origin, "question", () => questionFields("agent", "ask.agent", input)),
    },
    compensate: (undo: unknown) => registerUndo(origin, undo),
    args,
    state,
    deps,
  };
}
