// A run keeps the meaning that it started under, so whatever changes a program's behaviour is listed here.

/** What new runs record in their journals. */
export const RUNTIME_VERSION = 2;

/** The first runtime version that has each behaviour. */
const SINCE = {
  /** A rejection that nobody has handled when the program ends fails the run. */
  unhandledRejections: 2,
  /** A `Map` or `Set` leaves a program with its contents, and a promise is an error. Before, each was `{}`. */
  faithfulValues: 2,
  /** An integer that a number would round keeps its digits. */
  exactIntegers: 2,
  /** A result of several text blocks, each a JSON object, is an array. Before, the texts were joined. */
  blockLists: 2,
  /** A result that bends the protocol, with `is_error` or a text as its `content`, is read as it was meant. */
  normalResults: 2,
  /** A call takes options as its second argument. Before, that was ignored. */
  callOptions: 2,
  /** A capability refuses an argument that does not have its parameter's type. */
  typedParameters: 2,
  /** `state.edits` tells a program of the calls that someone edited. */
  visibleEdits: 2,
  /** A timer that is pending at the return is waited for if it leads to a call or an error. Before, it was dropped. */
  leftoverTimers: 2,
  /** Local time is that of the submission's zone. Before, it was UTC. */
  timeZones: 2,
  /** `Buffer`, `setInterval`, `performance`, `AbortController`, `DOMException` and the rest of `crypto` exist. */
  nodeGlobals: 2,
  /** A question whose schema cannot be compiled throws. Before, it was asked, and could only be rejected. */
  checkedQuestions: 2,
} as const;

export type Behavior = keyof typeof SINCE;

export function hasBehavior(runtime: number, behavior: Behavior): boolean {
  return runtime >= SINCE[behavior];
}
