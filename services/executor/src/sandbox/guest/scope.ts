// The names that a program finds in scope.
import type { Audience, JsonObject, ProgramScope } from "@reprise/contracts";
import type { GuestState } from "../protocol.ts";
import {
  bare,
  defineVisible,
  each,
  isArray,
  isObject,
  NativeTypeError,
  parse,
  stringify,
  toText,
} from "./intrinsics.ts";
import { serialise, spend } from "./limits.ts";
import { postSafely } from "./outbox.ts";
import { joinPath, type Path, pathProxy } from "./paths.ts";
import { nextId, type Origin, originFields, request } from "./requests.ts";

const state = { messages: [], context: {} };

export function setState({ messages, context }: GuestState): void {
  defineVisible(state, "messages", messages);
  defineVisible(state, "context", context);
}

function inputJson(input: unknown, callee: string): string | undefined {
  try {
    return input === undefined ? "{}" : serialise(input);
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

function capabilityFields(name: string, input: unknown): string {
  if (name === "") throw new NativeTypeError("Name the capability to run: capabilities.<name>(input).");
  const args = inputJson(input, `capabilities.${name}`);
  if (args === undefined)
    throw new NativeTypeError(`The input of capabilities.${name} cannot be ${kindOf(input)}.`);
  return `"kind":"capability","name":${stringify(name)},"args":${args}`;
}

function callFields(path: Path, input: unknown): string {
  if (path.length > 0 && path[0] === "cap") return capabilityFields(joinPath(path, 1), input);
  if (path.length < 2) throw new NativeTypeError("Name a server and a tool: mcp.<server>.<tool>(input).");
  return `"kind":"call","path":${pathJson(path)},"args":${objectJson(input, `mcp.${joinPath(path)}`)}`;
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

function registerUndo(origin: Origin, undo: unknown): void {
  const { tool, args } = (isObject(undo) ? undo : bare({})) as { tool?: unknown; args?: unknown };
  if (typeof tool !== "string" || tool === "") {
    throw new NativeTypeError('compensate needs a call: compensate({ tool: "server:tool", args }).');
  }
  const fields = `"tool":${serialise(tool)},"args":${objectJson(args, `the undo ${tool}`)}`;
  spend("undos");
  postSafely("requests", `{"kind":"undo","id":"${nextId()}",${fields}${originFields(origin)}}`);
}

export function createScope(origin: Origin, args: unknown, deps: unknown): ProgramScope {
  return {
    mcp: pathProxy({
      name: "mcp",
      callableDepth: 2,
      invoke: (path, input) => request(origin, () => callFields(path, input)),
    }),
    capabilities: pathProxy({
      name: "capabilities",
      callableDepth: 1,
      invoke: (path, input) => request(origin, () => capabilityFields(joinPath(path), input)),
    }),
    ask: {
      human: (input: unknown) => request(origin, () => questionFields("person", "ask.human", input)),
      agent: (input: unknown) => request(origin, () => questionFields("agent", "ask.agent", input)),
    },
    compensate: (undo: unknown) => registerUndo(origin, undo),
    args,
    state,
    deps,
  };
}
