// A report is written inside the isolate, next to the program. Nothing in it is believed unchecked.
import {
  audience,
  callOutcome,
  json,
  jsonObject,
  limitError,
  type Limits,
  nodeCounts,
  permissionSet,
  question,
  runError,
} from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import type { Turn } from "../protocol.ts";
import { nestsDeeperThan } from "../wire/json-text.ts";
import type { GuestLimit } from "../wire/messages.ts";

const LIMIT_WORDING: Record<GuestLimit, string> = {
  cpuMs: "The program used too much CPU time",
  memoryMb: "The program used too much memory",
  valueBytes: "A value is too large",
  nestingDepth: "A value is nested too deeply",
  logBytes: "The program logged too much",
  calls: "The program made too many calls",
  timers: "The program set too many timers",
};

/** The most levels that a report adds around a value. */
const ENVELOPE_DEPTH = 6;

const id = z.string().regex(/^[1-9]\d{0,14}$/);
const path = z.array(z.string()).min(2);
const site = z.object({
  node: z.string().optional(),
  step: z.string().optional(),
  within: id.optional(),
  permissionSet: permissionSet.optional(),
});

const request = z.discriminatedUnion("kind", [
  site.extend({ kind: z.literal("call"), id, path, args: jsonObject, raw: z.literal(true).optional() }),
  site.extend({ kind: z.literal("capability"), id, name: z.string(), args: json }),
  site.extend({ kind: z.literal("question"), id, audience, question }),
  site.extend({ kind: z.literal("timer"), id, delayMs: z.number().int().positive() }),
  site.extend({ kind: z.literal("clear_timer"), id }),
  site.extend({ kind: z.literal("undo"), id, tool: z.string(), args: jsonObject }),
  site.extend({ kind: z.literal("read_ahead"), path, args: jsonObject }),
]);

const progress = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("task"), task: z.string(), offsetMs: z.number().nonnegative() }),
  z.object({ kind: z.literal("capability_ended"), id, outcome: callOutcome }),
  z.object({ kind: z.literal("step_started"), step: z.string() }),
  z.object({
    kind: z.literal("step_ended"),
    step: z.string(),
    outcome: z.union([callOutcome, z.object({ kind: z.literal("skipped") })]),
  }),
]);

const report = z.object({
  requests: z.array(request),
  logs: z.array(z.string()),
  progress: z.array(progress),
  elapsedMs: z.number().nonnegative(),
  counts: nodeCounts,
  heldAt: z.number().int().nonnegative().optional(),
  outcome: callOutcome.optional(),
  fatal: runError.optional(),
  guessed: z.string().optional(),
  passed: z.enum(Object.keys(LIMIT_WORDING) as GuestLimit[]).optional(),
});

const EMPTY_TURN: Turn = { requests: [], logs: [], progress: [], elapsedMs: 0, counts: {} };

/** `turn`, ended by a limit. */
export function turnOverLimit(limit: GuestLimit, limits: Limits, turn: Turn = EMPTY_TURN): Turn {
  const { outcome: _outcome, heldAt: _heldAt, ...rest } = turn;
  return { ...rest, fatal: limitError(limit, limits[limit], LIMIT_WORDING[limit]) };
}

/** Reads the reports of one guest, in order. */
export class ReportReader {
  /** It has been given a report that breaks the protocol. */
  hasReadInvalid = false;
  readonly #limits: Limits;
  readonly #totals = { calls: 0, timers: 0, logBytes: 0 };
  #lastId = 0;
  #outcome: Turn["outcome"];

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** A report that breaks the protocol becomes a fatal turn that asks for nothing. */
  read(text: string): Turn {
    try {
      if (nestsDeeperThan(text, this.#limits.nestingDepth + ENVELOPE_DEPTH))
        throw new Error("It is too deep.");
      const { passed, ...turn } = report.parse(parseJson(text));
      this.#account(turn);
      return passed ? turnOverLimit(passed, this.#limits, turn) : turn;
    } catch (error) {
      this.hasReadInvalid = true;
      const reason = error instanceof z.ZodError ? error.issues[0]?.message : (error as Error).message;
      const message = `The sandbox gave a report that is not valid. ${reason}`;
      return { ...EMPTY_TURN, fatal: { name: "SandboxError", message } };
    }
  }

  #account({ requests, logs, outcome }: Turn): void {
    const failsAfterAll = this.#outcome?.kind === "value" && outcome?.kind === "error";
    if (outcome && this.#outcome && !failsAfterAll) throw new Error("The program had already ended.");
    this.#outcome = outcome ?? this.#outcome;
    for (const made of requests) {
      if (made.kind === "read_ahead" || made.kind === "clear_timer") continue;
      if (Number(made.id) <= this.#lastId) throw new Error(`Request ${made.id} is out of order.`);
      this.#lastId = Number(made.id);
      if (made.kind !== "undo") this.#totals[made.kind === "timer" ? "timers" : "calls"] += 1;
    }
    for (const line of logs) this.#totals.logBytes += line.length;
    for (const limit of ["calls", "timers", "logBytes"] as const) {
      if (this.#totals[limit] > this.#limits[limit]) throw new Error(`It passes limits.${limit}.`);
    }
  }
}
