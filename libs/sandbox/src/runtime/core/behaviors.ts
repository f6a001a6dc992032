// What the run's runtime version gives its program. The executor reads it from the table and sends it with the start.
import type { GuestBehaviors } from "../../wire/messages.ts";

let behaviors: GuestBehaviors | undefined;

export function setBehaviors(given: GuestBehaviors): void {
  behaviors = given;
}

export function has(behavior: keyof GuestBehaviors): boolean {
  return behaviors !== undefined && behaviors[behavior];
}
