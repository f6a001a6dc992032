// The runtime that is put into every context before its program.
import type { Context, Isolate, Reference } from "isolated-vm";
import type { GuestMessage } from "../wire/messages.ts";
import { has, setBehaviors } from "./core/behaviors.ts";
import { connect, pause } from "./core/host.ts";
import { hasOwn, parse } from "./core/intrinsics.ts";
import { beginTurn, report } from "./core/turn-report.ts";
import { runDetached } from "./errors/errors.ts";
import { stopTrackingRejections } from "./errors/rejections.ts";
import { Run } from "./execution/run.ts";
import { advanceClockTo } from "./globals/clock.ts";
import { installGlobals, installNodeGlobals } from "./globals/globals.ts";
import { seedRandom } from "./globals/random.ts";
import { fire, stopBackgroundTimers } from "./globals/timers.ts";
import { settle } from "./requests/requests.ts";
import { noteEdit, setState, trackEdits } from "./requests/scope.ts";
import { parseExactly } from "./values/exact-integers.ts";
import { setLimits } from "./values/limits.ts";
import { enablePlaceholders, holdsPlaceholder } from "./values/placeholders.ts";

declare const provide: (boot: unknown) => void;

let run: Run | undefined;

/** Starts a turn with this input, and gives its kind. */
function receive(text: string): GuestMessage["kind"] {
  beginTurn();
  const message = (
    !run || has("exactIntegers") || holdsPlaceholder(text) ? parseExactly(text) : parse(text)
  ) as GuestMessage;
  advanceClockTo(message.now);
  switch (message.kind) {
    case "start":
      setBehaviors(message.behaviors);
      if (!has("unhandledRejections")) stopTrackingRejections();
      setLimits(message.limits);
      seedRandom(message.seed);
      if (message.state) setState(message.state);
      if (has("visibleEdits")) trackEdits();
      if (has("nodeGlobals")) installNodeGlobals();
      if (hasOwn(message, "placeholderKey")) enablePlaceholders(message.placeholderKey!);
      run = new Run(message, hold);
      run.begin();
      break;
    case "settle":
      if (hasOwn(message, "edit")) noteEdit(message.edit!);
      settle(message.id, message.outcome);
      break;
    case "fire":
      fire(message.id);
      break;
    case "load":
      run?.load(message.id, message.plan, message.args);
      break;
    case "state":
      setState(message.state);
      break;
    case "hold":
      run?.holdAtNextLayer();
      break;
    case "revise":
      run?.revise(message.plan);
      break;
    case "proceed":
      break;
  }
  return message.kind;
}

/** Blocks the thread, so that not even a microtask runs until the run may go on. */
function hold(layer: number): void {
  let input: GuestMessage["kind"];
  do input = receive(pause(report(layer)));
  while (input !== "proceed");
}

function endTurn(): string {
  if (run?.hasEnded) stopBackgroundTimers();
  run?.failIfUnhandled();
  return report();
}

provide((isolate: Isolate, context: Context, pause: Reference, keep: Reference, librarySource: Reference) => {
  connect({ isolate, context, pause, keep, librarySource });
  installGlobals();
  // A turn is two calls, an input and then none, because V8 drains the microtasks between them.
  return (input?: string) => (input === undefined ? endTurn() : runDetached(() => receive(input)));
});
