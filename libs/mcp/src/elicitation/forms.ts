// A decision as an elicitation form, and the form's result as an answer.
import { type ElicitRequestFormParams, isSpecType } from "@modelcontextprotocol/server";
import { type Answer, type Decision, mayBeReads, mayStopAsking } from "@reprise/contracts";
import { numberRanges, type Review } from "@reprise/review";
import { blankOf } from "@reprise/schema";
import { isJsonObject, type Json, type JsonObject, parseJson } from "@reprise/util/json";
import { UsageError } from "@reprise/util/usage-error";
import { z } from "zod";
import { answerToAll, type ApproveAll, approveAllOf } from "./approve-all.ts";
import { FORM_CHARS_MAX, formMessage } from "./form-message.ts";

type Fields = ElicitRequestFormParams["requestedSchema"];
type Content = Readonly<Record<string, unknown>>;

/** What a form offered, beyond what its decision says. An answer is read by this, and never by a later preview. */
export interface Offered {
  readonly isSummary?: boolean;
  readonly all?: ApproveAll | undefined;
}

export interface Form {
  readonly request: { readonly message: string; readonly requestedSchema: Fields };
  readonly offered: Offered;
}

export interface FormResult {
  readonly action: string;
  readonly content?: Content | undefined;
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

const ELSEWHERE = "decide in the dashboard or a terminal";

const GRANT = {
  type: "integer",
  minimum: 0,
  title: "Further calls of these tools to allow in this run",
} as const;
const extras = z.object({ grant: z.number().int().nonnegative().optional(), reason: z.string().optional() });

const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
const answerWith = (value: unknown): Answer | undefined =>
  value === undefined ? undefined : { action: "answer", value: value as Json };

/**
 * The choice is required and has no default, so a client that accepts forms unseen approves nothing.
 * `labels` come before the names, and are read by the caller.
 */
function choosing(
  names: readonly (keyof typeof CHOICES)[],
  more: Fields["properties"] = {},
  labels: readonly string[] = [],
): Layout {
  const properties = {
    decision: { type: "string", title: "Decision", enum: [...labels, ...names] },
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

function ofApproval(decision: Decision, all: Offered["all"]): Layout {
  const lasting = [
    ...(decision.likeThis ? LIKE_THIS : []),
    "always allow",
    ...(mayBeReads(decision) ? ["it only reads" as const] : []),
  ] as const;
  const mayGrant = mayStopAsking(decision);
  const others = ["reject", ...(mayGrant ? lasting : [])] as const;
  const grant = mayGrant && { grant: GRANT };
  const plain = choosing(["approve", ...others], { ...grant });
  if (!all) return plain;
  const leaveOut = {
    type: "string",
    title: "Calls to leave out",
    description: `With "${all.label}": numbers from ${numberRanges(all.shown)}, with commas between. They ask again when reached.`,
  } as const;
  const labels = all.ownLabel ? [all.label, all.ownLabel] : [all.label];
  return {
    fields: choosing(others, { leaveOut, ...grant }, labels).fields,
    read(content) {
      const leftOut = z.string().catch("").parse(content.leaveOut).trim();
      const isApproval = labels.some((label) => label === content.decision);
      const answer = plain.read(isApproval ? { ...content, decision: "approve" } : content);
      // Any other approval would let through the very calls that were to be left out.
      if (leftOut !== "" && answer?.action === "approve" && (answer.grant || content.decision !== all.label))
        throw new UsageError(
          `Calls can be left out only with "${all.label}", and with no further calls allowed.`,
        );
      return content.decision === all.label ? { ...answer, ...answerToAll(all, leftOut) } : answer;
    },
  };
}

function layoutOf(decision: Decision, { isSummary, all }: Offered): Layout {
  // Declining decides nothing, since a person may do it just to get to the dashboard.
  if (isSummary) return choosing(["reject"], {}, [ELSEWHERE]);
  const { kind, choices, schema } = decision;
  switch (kind) {
    case "approval":
      return { ...ofApproval(decision, all), declined: CHOICES.reject };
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

/** `whereToSeeAll` is called only if the form leaves something out. */
export async function formOf(review: Review, whereToSeeAll: () => Promise<string>): Promise<Form> {
  const { decision } = review;
  const room = FORM_CHARS_MAX - JSON.stringify(layoutOf(decision, {}).fields).length;
  const { text, shown, isPartial } = formMessage(review, room);
  const all = shown && approveAllOf(review, shown);
  const offered = { isSummary: !shown, all };
  const message = isPartial ? `${text}\n\n${await whereToSeeAll()}` : text;
  return { request: { message, requestedSchema: layoutOf(decision, offered).fields }, offered };
}

/** Nothing leaves the decision open. Throws `UsageError` if what was entered does not make sense. */
export function answerFrom(
  decision: Decision,
  offered: Offered,
  { action, content = {} }: FormResult,
): Answer | undefined {
  const { read, declined } = layoutOf(decision, offered);
  if (action === "accept") return read(content);
  return action === "decline" ? declined : undefined;
}
