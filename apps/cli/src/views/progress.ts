import { type EventOf, nameOf, type RunEvent } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { clip, dim, green, type Line, red, yellow, quoted } from "../terminal/text.ts";
import { preview } from "./run.ts";
import { duration } from "./time.ts";

const MESSAGE_CHARS_MAX = 160;
const NOTICED_SLEEP_MS = 1000;
const SOURCES = {
  read_ahead: "fetched early",
  speculation: "predicted",
  cache: "cached",
  person: "decided by a person",
  policy: "decided by policy",
  rejection: "rejected",
  unsent: "never sent",
  earlier_run: "taken over",
};
const PAST_TENSES = {
  approve: "approved",
  reject: "rejected",
  answer: "answered",
  retry: "to be sent again",
  resolve: "resolved",
  reuse: "to take the earlier result",
};

/** Tells a run's story from its events, a line for each thing that a person would want to know. */
export class Progress {
  readonly #openCalls = new Map<string, { readonly tool: string; readonly args: string }>();
  /** The ids of the calls that each decision is about. */
  readonly #decisions = new Map<string, readonly string[]>();

  /** The tools that are being waited for. */
  get activity(): string {
    const tools = new Set([...this.#openCalls.values()].map(({ tool }) => tool));
    return tools.size === 0 ? "running" : [...tools].join(", ");
  }

  linesFor(event: RunEvent): Line[] {
    switch (event.type) {
      case "call.requested":
        this.#openCalls.set(event.call, { tool: event.tool, args: preview(event.args) });
        return [];
      case "call.settled":
        return this.#settled(event);
      case "log.written":
        return event.lines.flatMap(quoted);
      case "timer.set": {
        const sleepMs = event.dueAt - event.at;
        return sleepMs < NOTICED_SLEEP_MS ? [] : [dim(`· timer set for ${duration(sleepMs)}`)];
      }
      case "reads.unused":
        return event.reads.map(({ tool, args }) =>
          dim(`· ${tool} ${preview(args)}  fetched early, not used`),
        );
      case "step.ended":
        return event.outcome.kind === "skipped" ? [dim(`· ${event.step} skipped`)] : [];
      case "decision.opened":
        this.#decisions.set(event.decision.id, event.decision.calls?.map(({ id }) => id) ?? []);
        return [];
      case "decision.referred":
        return [dim(`· ${event.decision} put to the model`)];
      case "decision.resolved":
        return [this.#resolved(event)];
      case "command.accepted":
        if (event.command.type === "modify_args") this.#replaceArgs(event.command.task, event.command.args);
        return [dim(`· ${event.command.type} by ${nameOf(event.by)}`)];
      default:
        return [];
    }
  }

  #replaceArgs(call: string, args: JsonObject | undefined): void {
    const open = this.#openCalls.get(call);
    if (open && args) this.#openCalls.set(call, { ...open, args: preview(args) });
  }

  #resolved({ decision, answer, by }: EventOf<"decision.resolved">): Line {
    this.#decisions.get(decision)?.forEach((call, index) => this.#replaceArgs(call, answer.args?.[index]));
    if (by === undefined) return yellow(`· ${decision} expired`);
    const confidence = answer.confidence === undefined ? "" : `, with confidence ${answer.confidence}`;
    return dim(`· ${decision} ${PAST_TENSES[answer.action]} by ${nameOf(by)}${confidence}`);
  }

  #settled({ call, outcome, durationMs, from }: EventOf<"call.settled">): Line[] {
    const open = this.#openCalls.get(call);
    if (open === undefined) return [];
    this.#openCalls.delete(call);
    const notes = [durationMs !== undefined && duration(durationMs), from && SOURCES[from]].filter(Boolean);
    const summary = [open.tool, " ", dim([open.args, notes.join(", ")].join("  ").trimEnd())];
    if (outcome.kind === "value") return [[green("✓ "), summary]];
    return [[red("✗ "), summary], red(`  ${clip(outcome.error.message, MESSAGE_CHARS_MAX)}`)];
  }
}
