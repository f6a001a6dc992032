import type { Subject } from "../port/port.ts";

/** What a log holds, in terms that both adapters share. Sequences are left out: each log gives its own. */
export type LogEntry =
  | { readonly kind: "message"; readonly subject: Subject; readonly payload: string }
  | { readonly kind: "record"; readonly tenant: string; readonly key: string; readonly payload: string }
  | { readonly kind: "hand_off"; readonly tenant: string; readonly topic: string; readonly payload: string };

/** A whole log, from outside the services that use it. */
export interface WholeLog {
  /** Every message and record, and the hand-offs of these topics. It may be in use meanwhile. */
  read(handOffTopics: readonly string[]): AsyncGenerator<LogEntry>;
  /** Nothing may be using it. */
  empty(): Promise<void>;
}
