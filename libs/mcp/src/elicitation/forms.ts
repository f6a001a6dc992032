// A decision as an elicitation form, and the form's result as an answer.
import { type ElicitRequestFormParams, isSpecType } from "@modelcontextprotocol/server";
import { type Answer, type Decision, mayBeReads } from "@reprise/contracts";
import { blankOf } from "@reprise/schema";
import { isJsonObject, type Json, type JsonObject, parseJson } from "@reprise/util/json";
import { z } from "zod";

/** A person must see all that they approve, so a longer decision is left to the terminal rather than cut. */
const MESSAGE_CHARS_MAX = 10_000;

type Fields = ElicitRequestFormParams["requestedSchema"];
type Content = Readonly<Record<string, unknown>>;

export interface Form {
  readonly request: { readonly message: string; readonly requestedSchema: Fields };
  /** Nothing leaves the decision open. */
  answerFrom(result: { action: string; content?: Content | undefined }): Answer | undefined;
}

interface Layout {
  readonly fields: Fields;
  read(content: Content): Answer | undefined;
  readonly declined?: Answer;
}

const CHOICES = {
  approve: { action: "approve" },
  reject: { action: "reject" },
  retry: { action: "retry" },
  "take the earlier result": { action: "reuse" },
  "it happened": { action: "resolve" },
  "allow calls like this for an hour": { action: "approve", remember: "calls_like_this_for_an_hour" },
  "allow calls like this for good": { action: "approve", remember: "calls_like_this" },
  "always allow": { action: "approve", remember: "always_allow" },
  "it only reads": { action: "approve", remember: "read_only" },
} as const satisfies Record<string, Answer>;

const LIKE_THIS = ["allow calls like this for an hour", "allow calls like this for good"] as const;

const GRANT = {
  type: "integer",
  minimum: 0,
  title: "Further calls of these tools to allow in this run",
} as const;
const extras = z.object({ grant: z.number().int().nonnegative().optional(), reason: z.string().optional() });

const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
const answerWith = (value: unknown): Answer | undefined =>
  value === undefined ? undefined : { action: "answer", value: value as Json };

/** Characters that hide or reorder text are spelt out. */
function visible(text: string): string {
  return text.replace(
    /[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]--[\n\t]]/gv,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

/** The choice is required and has no default, so a client that accepts forms unseen approves nothing. */
function choosing(names: readonly (keyof typeof CHOICES)[], more: Fields["properties"] = {}): Layout {
  const properties = {
    decision: { type: "string", title: "Decision", enum: [...names] },
    ...more,
    reason: { type: "string", title: "Reason", maxLength: 2000 },
  } satisfies Fields["properties"];
  return {
    fields: { type: "object", properties, required: ["decision"] },
    read(content) {
      const name = names.find((one) => one === content.decision);
      const { grant, reason } = extras.safeParse(content).data ?? {};
      return (
        name && { ...CHOICES[name], ...(reason && { reason }), ...(name === "approve" && grant && { grant }) }
      );
    },
  };
}

function oneField(field: Fields["properties"][string], read: (entered: unknown) => unknown): Layout {
  const properties = { answer: { title: "Answer", ...field } };
  return {
    fields: { type: "object", properties, required: ["answer"] },
    read: ({ answer }) => answerWith(read(answer)),
  };
}

function parseOrText(entered: unknown): unknown {
  try {
    return parseJson(entered as string);
  } catch {
    return entered;
  }
}

function ofSchema(schema: JsonObject): Layout {
  if (isSpecType.PrimitiveSchemaDefinition(schema)) return oneField(schema, (entered) => entered);
  const { properties, required } = schema;
  const fields = { type: "object", properties, ...(required && { required }) };
  if (
    isJsonObject(properties) &&
    isSpecType.ElicitRequestFormParams({ message: "", requestedSchema: fields })
  ) {
    return { fields: fields as Fields, read: answerWith };
  }
  return oneField({ type: "string", description: `JSON that fits ${JSON.stringify(schema)}` }, parseOrText);
}

function ofChoices(choices: readonly Json[]): Layout {
  const plain = choices.map(textOf);
  // 1 and "1" must not look the same.
  const labels =
    new Set(plain).size === plain.length ? plain : choices.map((choice) => JSON.stringify(choice));
  return oneField({ type: "string", enum: labels }, (entered) => choices[labels.indexOf(entered as string)]);
}

function ofDoubt({ schema }: Decision): Layout {
  const description = `As JSON, such as ${JSON.stringify(blankOf(schema))}`;
  const result = { type: "string", title: "If it happened: its result", description } as const;
  const { fields, read } = choosing(["it happened", "retry", "reject"], { result });
  return {
    fields,
    read(content) {
      const answer = read(content);
      return answer?.action === "resolve"
        ? { ...answer, value: parseOrText(content.result || "null") as Json }
        : answer;
    },
  };
}

function layoutOf(decision: Decision): Layout {
  const { kind, choices, schema } = decision;
  switch (kind) {
    case "approval":
      return {
        ...choosing(
          [
            "approve",
            "reject",
            ...(decision.likeThis ? LIKE_THIS : []),
            "always allow",
            ...(mayBeReads(decision) ? ["it only reads" as const] : []),
          ],
          { grant: GRANT },
        ),
        declined: CHOICES.reject,
      };
    case "checkpoint":
      return { ...choosing(["approve", "reject"]), declined: CHOICES.reject };
    case "repeat":
      return choosing(["take the earlier result", "retry", "reject"]);
    case "in_doubt":
      return ofDoubt(decision);
    case "question":
      return choices ? ofChoices(choices) : ofSchema(schema ?? { type: "string" });
  }
}

function promptOf(
  run: string,
  { kind, calls = [], upcoming = [], changes = [], likeThis = [], question, layer, reason }: Decision,
): string {
  const heading = {
    approval: `Run ${run} asks to call:`,
    checkpoint: `Run ${run} asks to go on to layer ${layer?.index}: ${layer?.tasks.join(", ")}.`,
    in_doubt: `In run ${run} this call may or may not have happened. Retrying could make it happen twice.`,
    question: `Run ${run} asks: ${question}`,
    repeat: `Run ${run} is about to repeat a write.`,
  }[kind];
  const parts = [
    heading,
    calls.map(({ tool, args }) => `${tool} ${JSON.stringify(args, null, 2)}`),
    layer && Object.keys(layer.results).length > 0 ? `Results so far: ${JSON.stringify(layer.results)}` : [],
    reason ?? [],
    changes.map(({ tool, args, diff }) => `${tool} ${JSON.stringify(args)} has changed:\n${diff}`),
    likeThis.map(({ tool, when }) => `"Calls like this" are those of ${tool} for which this holds: ${when}`),
    upcoming.length > 0 ? `Still to come: ${upcoming.map(({ tool }) => tool).join(", ")}` : [],
  ];
  return visible(parts.flat().join("\n\n"));
}

/** Nothing if the decision is too large for a form. */
export function formOf(run: string, decision: Decision): Form | undefined {
  const { fields, read, declined } = layoutOf(decision);
  const message = promptOf(run, decision);
  if (message.length + JSON.stringify(fields).length > MESSAGE_CHARS_MAX) return undefined;
  return {
    request: { message, requestedSchema: fields },
    answerFrom({ action, content = {} }) {
      if (action === "accept") return read(content);
      return action === "decline" ? declined : undefined;
    },
  };
}
