import type { Answer, Decision } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { type Command, Option } from "commander";
import type { Cli } from "../core/cli.ts";
import { objectsOf, parseJson, readValue, wholeNumber } from "./data.ts";

const YES_OR_NO: Record<string, boolean> = { y: true, yes: true, n: false, no: false };

export const LIKE_THIS = { hour: "calls_like_this_for_an_hour", always: "calls_like_this" } as const;

export interface ApprovalFlags {
  readonly args?: string;
  readonly grant?: number;
  readonly always?: boolean;
  readonly readOnly?: boolean;
  readonly likeThis?: keyof typeof LIKE_THIS;
}

export function addApprovalFlags(command: Command): Command {
  return command
    .option("--args <json|@file>", "send these arguments instead (a list, for several calls)")
    .option("--grant <n>", "also allow this many more calls of the tool in this run", wholeNumber(1))
    .option("--always", "never ask about this tool again")
    .addOption(
      new Option("--like-this <term>", "also allow calls like this, by the rule that the decision shows")
        .choices(Object.keys(LIKE_THIS))
        .conflicts(["always", "readOnly", "args"]),
    )
    .addOption(new Option("--read-only", "the tool only reads: treat it so from now on").conflicts("always"));
}

export async function approvalOf(cli: Cli, flags: ApprovalFlags): Promise<Answer> {
  const { args, grant, always, readOnly, likeThis } = flags;
  return {
    action: "approve",
    ...(args !== undefined && { args: objectsOf(await readValue(cli, args, "--args"), "--args") }),
    ...(grant !== undefined && { grant }),
    ...(always && { remember: "always_allow" }),
    ...(readOnly && { remember: "read_only" }),
    ...(likeThis && { remember: LIKE_THIS[likeThis] }),
  };
}

function jsonOrText(typed: string): Json {
  try {
    return parseJson(typed, "The answer");
  } catch {
    return typed;
  }
}

/** What a person means by `typed`, for this question. The gateway says if it does not fit. */
export function valueOf(typed: string, { choices, schema }: Pick<Decision, "choices" | "schema">): Json {
  if (choices) {
    const spellings = [
      (choice: Json) => choice === typed,
      (choice: Json) => JSON.stringify(choice) === JSON.stringify(jsonOrText(typed)),
      (choice: Json) => typeof choice === "string" && choice.toLowerCase() === typed.toLowerCase(),
    ];
    const index = spellings.map((matches) => choices.findIndex(matches)).find((found) => found >= 0);
    return index === undefined ? typed : (choices[index] ?? null);
  }
  if (schema === undefined || schema.type === "string") return typed;
  const word = typed.toLowerCase();
  const isYesOrNo = schema.type === "boolean" && Object.hasOwn(YES_OR_NO, word);
  return isYesOrNo ? YES_OR_NO[word] === true : jsonOrText(typed);
}
