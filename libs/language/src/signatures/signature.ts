import type { Capability, CatalogueTool } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { TypeNames } from "./references.ts";
import { type Detail, typeOfSchema } from "./schema-types.ts";
import { access, comment, literal, propertyKey } from "./syntax.ts";

export type DescribedTool = Pick<
  CatalogueTool,
  "server" | "name" | "description" | "inputSchema" | "outputSchema"
> & {
  /** What its results have looked like so far. Beside an `outputSchema`, only its description is used. */
  readonly observedSchema?: JsonObject | undefined;
};
export type DescribedCapability = Pick<Capability, "name" | "intent" | "parameters" | "fixedTexts"> & {
  /** Absent where it is not known. */
  readonly canWrite?: boolean;
};

export const FULL_DETAIL: Detail = { depth: 32, commentChars: 2000, enumValues: 1000 };
const LESSER_DETAILS: readonly Detail[] = [
  { depth: 8, commentChars: 200, enumValues: 100 },
  { depth: 4, commentChars: 80, enumValues: 30 },
  { depth: 3, commentChars: 0, enumValues: 30 },
  { depth: 1, commentChars: 0, enumValues: 10 },
  { depth: 0, commentChars: 0, enumValues: 0 },
];
const DESCRIPTION_CHARS_MIN = 200;
const INTENT_CHARS_MAX = 300;
const CAPABILITY_COMMENT_CHARS_MAX = 700;
const OBSERVED_CHARS_MAX = 1000;
const PLAIN_TYPES = new Set(["string", "number", "boolean", "null"]);

export interface Callable {
  readonly comment: string;
  /** `(input: ...): Promise<...>` */
  readonly type: string;
  readonly definitions: readonly string[];
}

function takesNothing(schema: JsonObject): boolean {
  const demands = [schema.required, schema.allOf, schema.anyOf, schema.oneOf];
  return schema.$ref === undefined && !demands.some((list) => Array.isArray(list) && list.length > 0);
}

/** Marks a type as a guess. The schema's description shows how a text is laid out. */
function observedMark({ description }: JsonObject, detail: Detail, isDeclared = false): string {
  const hasLayout = typeof description === "string" && detail.commentChars > 0;
  if (isDeclared && !hasLayout) return "";
  return `${comment(hasLayout ? `observed: ${description}` : "observed", OBSERVED_CHARS_MAX)} `;
}

export function callableOfTool(
  tool: DescribedTool,
  names: TypeNames,
  detail: Detail,
  outputDetail: Detail = detail,
): Callable {
  const input = typeOfSchema(tool.inputSchema, `${tool.name} input`, names, detail);
  // Without an output schema a program gets parsed JSON, text or content blocks, as each reply turns out.
  const observed = tool.observedSchema;
  const output = typeOfSchema(
    tool.outputSchema ?? observed ?? true,
    `${tool.name} output`,
    names,
    outputDetail,
  );
  const result =
    (observed ? observedMark(observed, outputDetail, tool.outputSchema !== undefined) : "") + output.text;
  return {
    comment: comment(tool.description, Math.max(DESCRIPTION_CHARS_MIN, 3 * detail.commentChars)),
    type: `(input${takesNothing(tool.inputSchema) ? "?" : ""}: ${input.text}): Promise<${result}>`,
    definitions: [...input.definitions, ...output.definitions],
  };
}

function parameterType(type: string): string {
  if (type === "array") return "unknown[]";
  if (type === "object") return "Record<string, unknown>";
  return PLAIN_TYPES.has(type.replace(/\[\]$/, "")) ? type : "unknown";
}

/** Its intent, and what a caller cannot tell from that and the parameters. */
function commentOn({ intent, canWrite, fixedTexts = [] }: DescribedCapability): string {
  const effect = canWrite === undefined ? [] : [canWrite ? "Can write." : "Only reads."];
  const fixed = fixedTexts.length > 0 ? [`Fixed in its code: ${fixedTexts.map(literal).join(", ")}`] : [];
  const purpose =
    intent.length > INTENT_CHARS_MAX ? `${intent.slice(0, INTENT_CHARS_MAX).toWellFormed()}…` : intent;
  const cautions = [...effect, ...fixed].join(" ");
  return comment(cautions === "" ? purpose : `${purpose} (${cautions})`, CAPABILITY_COMMENT_CHARS_MAX);
}

export function callableOfCapability(capability: DescribedCapability): Callable {
  const { parameters } = capability;
  const members = parameters.map(({ name, type, default: fallback, optional }) => {
    if (fallback === undefined) return `${propertyKey(name)}${optional ? "?" : ""}: ${parameterType(type)}`;
    const note = comment(`default ${literal(fallback)}`, DESCRIPTION_CHARS_MIN);
    return `${note} ${propertyKey(name)}?: ${parameterType(type)}`;
  });
  const isOptional = parameters.every((parameter) => parameter.optional || parameter.default !== undefined);
  const input = members.length > 0 ? `{ ${members.join("; ")} }` : "{}";
  return {
    comment: commentOn(capability),
    type: `(input${isOptional ? "?" : ""}: ${input}): Promise<unknown>`,
    definitions: [],
  };
}

function print(callee: string, callable: Callable): string {
  return [callable.comment, callee + callable.type, ...callable.definitions].filter(Boolean).join("\n");
}

interface Signature {
  readonly text: string;
  /** Whether comments or nested types were left out to make it fit. */
  readonly shortened: boolean;
}

/** How a program calls the tool, in as much detail as fits. The tool's name is never cut. */
export function toolSignature(tool: DescribedTool, charsMax: number): Signature {
  const callee = `mcp${access(tool.server)}${access(tool.name)}`;
  const details = [FULL_DETAIL, ...LESSER_DETAILS];
  const isObserved = tool.observedSchema && !tool.outputSchema;
  for (const detail of details) {
    // An observed type is a guess, so it gives way before anything that the tool declares.
    for (const outputDetail of isObserved ? details : [detail]) {
      const text = print(callee, callableOfTool(tool, new TypeNames(), detail, outputDetail));
      const shortened = detail !== FULL_DETAIL || outputDetail !== FULL_DETAIL;
      if (text.length <= charsMax) return { text, shortened };
    }
  }
  return { text: `${callee}(input?: Record<string, unknown>): Promise<unknown>`, shortened: true };
}

/** A type on one line, without comments on its fields, in as much detail as fits. */
function fittingType(
  schema: JsonObject,
  charsMax: number,
  prefixFor: (detail: Detail) => string,
): string | undefined {
  for (const detail of LESSER_DETAILS) {
    const { text, definitions } = typeOfSchema(schema, "input", new TypeNames(), {
      ...detail,
      commentChars: 0,
    });
    const whole =
      prefixFor(detail) + (definitions.length > 0 ? `${text}, where ${definitions.join(" ")}` : text);
    if (whole.length <= charsMax) return whole;
  }
  return undefined;
}

export function inputType(schema: JsonObject, charsMax: number): string {
  return fittingType(schema, charsMax, () => "") ?? "Record<string, unknown>";
}

export function observedType(schema: JsonObject, charsMax: number): string {
  return fittingType(schema, charsMax, (detail) => observedMark(schema, detail)) ?? "unknown";
}

export function capabilitySignature(capability: DescribedCapability): string {
  return print(`capabilities${access(capability.name)}`, callableOfCapability(capability));
}
