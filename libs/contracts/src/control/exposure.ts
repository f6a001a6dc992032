// The tools that MCP clients see directly, beside Reprise's own.
import { z } from "zod";

export const OWN_TOOL_NAMES = ["discover", "execute", "control"] as const;
/** The strictest limits that clients and models put on a tool's name. */
export const EXPOSED_NAME_CHARS_MAX = 64;
export const EXPOSED_NAME: RegExp = new RegExp(`^[\\w-]{1,${EXPOSED_NAME_CHARS_MAX}}$`);
const EXPOSED_TOOLS_MAX = 1000;

const toolName = z.string().min(1).max(256);
const chosenName = z
  .string()
  .regex(EXPOSED_NAME, `A name has 1 to ${EXPOSED_NAME_CHARS_MAX} letters, digits, "_" and "-"`)
  .refine((name) => !OWN_TOOL_NAMES.some((own) => own === name), "One of Reprise's own tools has this name");

const item = z.union(
  [toolName, z.strictObject({ tool: toolName, as: chosenName })],
  "Expected a tool's name, or { tool, as }",
);
type Item = z.infer<typeof item>;

const toolOf = (one: Item): string => (typeof one === "string" ? one : one.tool);
const hasNoTwins = (names: readonly string[]): boolean => new Set(names).size === names.length;

/** The `expose` key of a server's entry. */
export const exposeList = z
  .array(item)
  .max(EXPOSED_TOOLS_MAX)
  .refine((items) => hasNoTwins(items.map(toolOf)), "A tool can be exposed only once")
  .refine(
    (items) => hasNoTwins(items.flatMap((one) => (typeof one === "string" ? [] : [one.as]))),
    "Two tools cannot have one name",
  );
export type ExposeList = z.infer<typeof exposeList>;

/** How one tool is exposed. Without `as`, its name is `server__tool`. */
export const exposure = z.object({ as: z.string().optional() });
export type Exposure = z.infer<typeof exposure>;

/** By the tool's name on its server. */
export function exposuresOf(items: ExposeList = []): Map<string, Exposure> {
  return new Map(items.map((one) => [toolOf(one), typeof one === "string" ? {} : { as: one.as }]));
}

/** A sentence on each name in `expose` that is not among the server's tools. */
export function unmatchedExposures(
  items: ExposeList | undefined,
  tools: readonly { readonly name: string }[],
): string[] {
  const offered = new Set(tools.map(({ name }) => name));
  return [...exposuresOf(items).keys()]
    .filter((name) => !offered.has(name))
    .map(
      (name) => `expose names the tool ${JSON.stringify(name)}, which the server lacks or which is disabled.`,
    );
}
