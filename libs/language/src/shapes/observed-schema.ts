// Makes of a shape a JSON Schema that holds no data.
import type { CatalogueTool } from "@reprise/contracts";
import { isJsonObject, type JsonObject } from "@reprise/util/json";
import { isFieldWord, type Vocabulary, wordsIn } from "./keys.ts";
import { namedFields } from "./named-fields.ts";
import { ELLIPSIS } from "./sample.ts";
import { mergeAll, type ObjectShape, type Shape } from "./shape.ts";
import { TEXT } from "./text-layout.ts";

type Definition = Pick<CatalogueTool, "name" | "description" | "inputSchema" | "outputSchema">;

const LAYOUTS_SHOWN_MAX = 3;
const DESCRIPTION_CHARS_MAX = 2000;
const PLAIN_LAYOUTS = ["", TEXT, TEXT + ELLIPSIS];
const SCALAR_ORDER = ["string", "number", "boolean", "null"] as const;

const ANY_CONTENT: JsonObject = {
  description: "depends on what is read: text, or the parsed value if the text is JSON",
};
const CONTENT_NAME =
  /^(read|cat|fetch|download)$|\b(read|cat|fetch|download|get|load|open|show|view) (\w+ )?(file|blob|url|contents?)$/;
const CONTENT_DESCRIPTION =
  /\b(contents?|text) of (an?|the|any|one) (\w+ )?(file|blob|url)\b|\bfile(?:'s)? contents?\b/i;

/** These tell about things, and do not quote from them as a diff or a search in files' contents does. */
const LISTING_NAME = /\b(list|info|stat|tree)\b|\b(search|find) files$/;
const PYTHON_HINT = `. A string has " around it if it holds a ', and may have backslash escapes`;

/** Such a tool hands on whatever it finds, so one result says nothing about the next. */
function returnsContent({ name, description }: Definition): boolean {
  const [summary = ""] = description.slice(0, DESCRIPTION_CHARS_MAX).trim().split(/\.\s/);
  const reads = /^(read|return|get|fetch|retrieve|show|print)/i.test(summary);
  return CONTENT_NAME.test(wordsIn(name).join(" ")) || (reads && CONTENT_DESCRIPTION.test(summary));
}

/** A line of text beside JSON is a message, such as "Nothing found". Whole documents are not. */
function mixesDocumentsWithJson({ object, items, layouts = [] }: Shape): boolean {
  return (object ?? items) !== undefined && layouts.some(({ text }) => text.trimEnd().includes("\n"));
}

function vocabularyOf({ name, description, inputSchema }: Definition): Vocabulary {
  const inputs = Object.keys(inputSchema.properties ?? {});
  const own = new Set([name, description.slice(0, DESCRIPTION_CHARS_MAX), ...inputs].flatMap(wordsIn));
  return (word) => own.has(word) || isFieldWord(word);
}

function objectSchema(object: ObjectShape, parentKey: string, isKnown: Vocabulary): JsonObject {
  const named = namedFields(object, parentKey, isKnown);
  const others = object.fields.filter((field) => !named.includes(field)).map(({ shape }) => shape);
  if (object.rest) others.push(object.rest);
  return {
    type: "object",
    ...(named.length > 0 && {
      properties: Object.fromEntries(named.map(({ key, shape }) => [key, schemaOf(shape, key, isKnown)])),
      required: named.filter(({ count }) => count === object.count).map(({ key }) => key),
    }),
    ...(others.length > 0 && { additionalProperties: schemaOf(mergeAll(others), "", isKnown) }),
  };
}

function schemaOf({ scalars = [], items, object }: Shape, key: string, isKnown: Vocabulary): JsonObject {
  const variants: JsonObject[] = [
    ...(object ? [objectSchema(object, key, isKnown)] : []),
    ...(items ? [{ type: "array", items: schemaOf(items, key, isKnown) }] : []),
    ...SCALAR_ORDER.filter((type) => scalars.includes(type)).map((type) => ({ type })),
  ];
  return variants.length > 1 ? { anyOf: variants } : (variants[0] ?? {});
}

const layoutsOf = ({ layouts = [] }: Shape): string[] =>
  layouts.slice(0, LAYOUTS_SHOWN_MAX).map(({ text }) => text);
const examplesOf = (layouts: readonly string[]): string =>
  layouts.map((layout) => JSON.stringify(layout)).join(" or ");

function describeText(layouts: readonly string[]): string {
  if (layouts.every((layout) => PLAIN_LAYOUTS.includes(layout))) return "text, not JSON";
  const isPython = layouts.some((layout) => /^\[?\{'/.test(layout));
  const examples = `not JSON, such as ${examplesOf(layouts)}`;
  return isPython ? `text in Python's notation, ${examples}${PYTHON_HINT}` : `text, ${examples}`;
}

/** The only field of a declared result, if it is a text whose layout may be shown. */
function listingFieldOf(tool: Definition): string | undefined {
  const properties = tool.outputSchema?.properties;
  const [field, ...others] = isJsonObject(properties) ? Object.entries(properties) : [];
  if (!field || others.length > 0 || !isJsonObject(field[1]) || field[1].type !== "string") return undefined;
  return LISTING_NAME.test(wordsIn(tool.name).join(" ")) && !returnsContent(tool) ? field[0] : undefined;
}

/** Whether the tool's results can tell more than its definition does. */
export function isObservable(tool: Definition): boolean {
  return !tool.outputSchema || listingFieldOf(tool) !== undefined;
}

function describeListing({ object }: Shape, tool: Definition): JsonObject {
  const name = listingFieldOf(tool);
  const layouts = layoutsOf(object?.fields.find(({ key }) => key === name)?.shape ?? {});
  return layouts.length > 0 ? { description: `${name} is text such as ${examplesOf(layouts)}` } : {};
}

/** The schema's description says how results that are text are laid out. Beside a declared schema, that is all. */
export function observedSchema(shape: Shape, tool: Definition): JsonObject {
  if (tool.outputSchema) return describeListing(shape, tool);
  if (returnsContent(tool) || mixesDocumentsWithJson(shape)) return ANY_CONTENT;
  const layouts = layoutsOf(shape);
  return {
    ...schemaOf(shape, "", vocabularyOf(tool)),
    ...(layouts.length > 0 && { description: describeText(layouts) }),
  };
}
