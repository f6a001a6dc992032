// Reads a file of capabilities. It trusts nothing in it that can be worked out from the code.
import {
  CAPABILITY_FILE_PROGRAMS_MAX,
  capabilityName,
  type CapabilityParameter,
  hasType,
  json,
} from "@reprise/contracts";
import { messageWithCauses } from "@reprise/util/errors";
import { type Json, parseJson } from "@reprise/util/json";
import { withoutStyle } from "@reprise/util/tool-names";
import { parse } from "yaml";
import { z } from "zod";
import { CODE_CHARS_MAX, FILE_FORMAT, type FileProgram, type FileReading } from "./file-format.ts";
import { generalize } from "./generalize.ts";
import { withoutSecrets } from "./secrets.ts";

const TYPE = "(string|number|boolean|object|unknown)(\\[\\])*";

const parameter = z.strictObject({
  name: z.string(),
  type: z
    .string()
    .regex(
      new RegExp(`^${TYPE}( \\| ${TYPE})*$`),
      "Expected a type such as string, number[] or string | number",
    )
    .optional(),
  default: json.optional(),
  optional: z.boolean().optional(),
});

const program = z.strictObject({
  intent: z.string().trim().min(1).max(2000),
  /** Only for the reader. */
  tools: z.unknown().optional(),
  parameters: z.array(parameter).nullish(),
  code: z.string().trim().min(1).max(CODE_CHARS_MAX),
});

const file = z.strictObject({
  format: z.number(),
  capabilities: z.array(program.extend({ name: capabilityName, otherVersions: z.array(program).nullish() })),
});

function jsonOf(text: string): Json {
  const options = { intAsBigInt: true, maxAliasCount: 0, logLevel: "error" } as const;
  const value: unknown = parse(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), options);
  const exact = (key: string, inner: unknown): unknown => {
    if (typeof inner === "number" && !Number.isFinite(inner))
      throw new Error(`"${key}" is not a finite number`);
    return typeof inner === "bigint" ? JSON.rawJSON(String(inner)) : inner;
  };
  return parseJson(JSON.stringify(value ?? null, exact));
}

/** The file can widen a type beyond that of the default, and say what a parameter without one takes. */
function withDeclared(found: CapabilityParameter, declared: z.infer<typeof parameter>): CapabilityParameter {
  const { name, type, default: value, optional } = declared;
  if (value === undefined) return { name, type: type ?? "unknown", ...(optional && { optional }) };
  return type !== undefined && hasType(value, type) ? { ...found, type } : found;
}

function readProgram(name: string, written: z.infer<typeof program>): FileProgram {
  const declared = written.parameters ?? [];
  const args = Object.fromEntries(declared.map((each) => [each.name, each.default ?? null]));
  if (Object.keys(args).length < declared.length) throw new Error("two of its parameters have one name");
  const general = generalize(written.code, args, { isVerbatim: true });
  if (general.kind === "unsupported") throw new Error(general.reason);
  const notes: string[] = [];
  const parameters = declared.flatMap((each) => {
    const found = general.parameters.find((it) => it.name === each.name);
    if (!found) notes.push(`Its code does not read the parameter "${each.name}", which is left out.`);
    else if (each.default !== undefined && found.default === undefined)
      notes.push(`The default of "${each.name}" looks like a secret or is too long, and is left out.`);
    return found ? [withDeclared(found, each)] : [];
  });
  parameters.push(...general.parameters.filter((each) => !Object.hasOwn(args, each.name)));
  const { code, fingerprint, reach, secrets } = general;
  return {
    name,
    intent: withoutSecrets(written.intent, secrets),
    code,
    fingerprint,
    reach,
    parameters,
    notes,
  };
}

function placeOf(path: readonly PropertyKey[], content: Json): string {
  const named = z
    .object({ capabilities: z.array(z.object({ name: z.string().optional() })) })
    .safeParse(content);
  const name = typeof path[1] === "number" ? named.data?.capabilities[path[1]]?.name : undefined;
  return `${z.core.toDotPath(path) || "The file"}${name === undefined ? "" : ` (${name})`}`;
}

function readContent(content: Json): FileReading {
  const format = z.object({ format: z.number() }).safeParse(content).data?.format;
  if (format === undefined)
    return {
      problems: [`It is not a file of capabilities, which has "format: ${FILE_FORMAT}" at its top level.`],
    };
  if (format !== FILE_FORMAT)
    return { problems: [`It has format ${format}, and this Reprise reads format ${FILE_FORMAT}.`] };
  const parsed = file.safeParse(content);
  if (!parsed.success)
    return {
      problems: parsed.error.issues.map(({ path, message }) => `${placeOf(path, content)}: ${message}.`),
    };

  const { capabilities } = parsed.data;
  const written = capabilities.flatMap((each) =>
    [each, ...(each.otherVersions ?? [])].map((version) => ({ name: each.name, version })),
  );
  if (written.length > CAPABILITY_FILE_PROGRAMS_MAX)
    return { problems: [`It has ${written.length} programs, and may have ${CAPABILITY_FILE_PROGRAMS_MAX}.`] };
  const namesakes = [...Map.groupBy(capabilities, ({ name }) => withoutStyle(name)).values()];
  const problems = namesakes.flatMap(([, second]) =>
    second ? [`It has the name ${second.name} twice.`] : [],
  );
  const programs = written.flatMap(({ name, version }) => {
    try {
      return [readProgram(name, version)];
    } catch (error) {
      problems.push(`${name}: ${messageWithCauses(error).replace(/\.?$/, ".")}`);
      return [];
    }
  });
  return problems.length > 0 ? { problems } : { programs };
}

export function readCapabilityFile(text: string): FileReading {
  let content: Json;
  try {
    content = jsonOf(text);
  } catch (error) {
    // The lines after the first quote the file, which may hold a secret.
    const [cause = ""] = messageWithCauses(error).split(/:?\n/);
    return { problems: [`It cannot be read as YAML: ${cause}.`] };
  }
  return readContent(content);
}
