// What the run's runtime version gives its program. The executor reads it from the table and sends it with the start.
import type { GuestBehaviours } from "../../wire/messages.ts";

let behaviours: GuestBehaviours | undefined;

export function setBehaviours(given: GuestBehaviours): void {
  behaviours = given;
}

export function has(behaviour: keyof GuestBehaviours): boolean {
  return behaviours !== undefined && behaviours[behaviour];
}
