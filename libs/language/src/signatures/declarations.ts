import { lookUp } from "@reprise/util/tool-names";
import { TypeNames } from "./references.ts";
import {
  type Callable,
  callableOfCapability,
  callableOfTool,
  type DescribedCapability,
  type DescribedTool,
  FULL_DETAIL,
} from "./signature.ts";
import { capitalize, isIdentifier, literal, propertyKey, wordsOf } from "./syntax.ts";

interface DescribedServer {
  readonly name: string;
  readonly tools: readonly DescribedTool[];
}

const OWN_TYPES = ["Servers", "Capabilities", "Ask", "Question", "WithOptions", "CallOptions", "CallValue"];

const SCOPE = `/** With \`raw: true\` the value is the whole MCP result. The number is the index that \`map\` passes. */
type CallOptions<Raw> = { raw?: Raw } | number;

type CallValue<Raw, Output> = Raw extends true
  ? { content: { type: string; [field: string]: unknown }[]; structuredContent?: Output; _meta?: Record<string, unknown> }
  : Output;

type WithOptions<Server> = {
  [Tool in keyof Server]: Server[Tool] extends (...input: infer Input) => Promise<infer Output>
    ? <Raw extends boolean = false>(...call: [...Input, options?: CallOptions<Raw>]) => Promise<CallValue<Raw, Output>>
    : never;
};

interface Question {
  question: string;
  choices?: readonly unknown[];
  /** A JSON Schema that the answer must fit. */
  schema?: Record<string, unknown>;
}

interface Ask {
  <const Choice>(question: Question & { choices: readonly Choice[] }): Promise<Choice>;
  (question: Question & { schema: object }): Promise<unknown>;
  (question: Question): Promise<string>;
}

declare global {
  const mcp: Servers;
  const capabilities: Capabilities;
  /** Suspends the run until a person, or the agent, answers. */
  const ask: { human: Ask; agent: Ask };
  /** Registers a call, to the tool \`server:tool\`, that undoes earlier work if the run fails or is aborted. */
  function compensate(call: { tool: string; args?: Record<string, unknown> }): void;
  const args: Record<string, unknown>;
  const state: { messages: unknown[]; context: Record<string, unknown>; edits: { tool: string; args: Record<string, unknown>; requestedArgs: Record<string, unknown> }[] };
}

export {};
`;

interface Member {
  readonly name: string;
  readonly comment: string;
  /** What follows the member's name. */
  readonly type: string;
}

/** The snake and camel spellings that reach a member whose own name would need brackets. */
function aliasesOf(member: Member, members: readonly Member[]): string[] {
  if (isIdentifier(member.name)) return [];
  const [first = "", ...rest] = wordsOf(member.name);
  return [...new Set([[first, ...rest].join("_"), first + rest.map(capitalize).join("")])].filter((alias) => {
    const reached = lookUp(members, alias, "name");
    return isIdentifier(alias) && reached.kind === "found" && reached.found === member;
  });
}

function printInterface(name: string, listed: readonly Member[]): string {
  const members = [...new Map(listed.map((member) => [member.name, member])).values()];
  const lines = members.flatMap((member) => [
    ...(member.comment === "" ? [] : [member.comment]),
    `${propertyKey(member.name)}${member.type};`,
    ...aliasesOf(member, members).map((alias) => `${alias}: ${name}[${literal(member.name)}];`),
  ]);
  return [`interface ${name} {`, ...lines.map((line) => `  ${line}`), "}"].join("\n");
}

function printCallables(name: string, callables: readonly (Callable & { name: string })[]): string {
  return [printInterface(name, callables), ...callables.flatMap((one) => one.definitions)].join("\n");
}

/** A .d.ts file that declares all that a program finds in scope. */
export function declarationsOf(
  servers: readonly DescribedServer[],
  capabilities: readonly DescribedCapability[],
): string {
  const names = new TypeNames(OWN_TYPES);
  const named = servers.map((server) => ({ ...server, type: names.claim(`${server.name} server`) }));
  const members = [
    ...named.map(({ name, type }) => ({ name, comment: "", type: `: WithOptions<${type}>` })),
    { name: "cap", comment: "", type: ": Capabilities" },
  ];
  return [
    "// Written by `reprise types`. Run it again when the tools change.",
    ...named.map(({ type, tools }) =>
      printCallables(
        type,
        tools.map((tool) => ({ name: tool.name, ...callableOfTool(tool, names, FULL_DETAIL) })),
      ),
    ),
    printCallables(
      "Capabilities",
      capabilities.map((capability) => ({ name: capability.name, ...callableOfCapability(capability) })),
    ),
    printInterface("Servers", members),
    SCOPE,
  ].join("\n\n");
}
