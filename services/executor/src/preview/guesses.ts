// Where a preview may part from the real run: it has no results of writes, and reads the world as it is before them.
import type { LogicalDag, LogicalNode } from "@reprise/contracts";
import { type Argument, argumentsOf, type CallState, serverOf, sharedCount } from "@reprise/run";

/** Each read is compared with every write before it. A call that names more is taken to be about its whole server. */
const IDENTIFIERS_MAX = 8;

export interface Target {
  readonly server: string | undefined;
  readonly identifiers: readonly Argument[];
}

export function targetOf(call: Pick<CallState, "tool" | "args">): Target {
  const identifiers = argumentsOf(call.args).filter(({ isIdentifying }) => isIdentifying);
  return { server: serverOf(call), identifiers: identifiers.length > IDENTIFIERS_MAX ? [] : identifiers };
}

/** One path is the other, lies in it, or is its relative form. */
function overlap(a: Argument, b: Argument): boolean {
  const segments = ({ value }: Argument): string => (value.startsWith("/") ? `${value}/` : `/${value}/`);
  return segments(a).includes(segments(b)) || segments(b).includes(segments(a));
}

/** On the write's own server it is assumed to, unless the two plainly name different things. */
export function mayAffect(write: Target, read: Target): boolean {
  const someOf = (test: (a: Argument, b: Argument) => boolean): boolean =>
    write.identifiers.some((written) => read.identifiers.some((wanted) => test(written, wanted)));
  return someOf(overlap) || (write.server === read.server && !someOf((a, b) => a.name === b.name));
}

/** The write names all that the read is about, so the real read will give something else. */
export function surelyAffects(write: Target, read: Target): boolean {
  const { identifiers: wanted } = read;
  return (
    write.server === read.server &&
    wanted.length > 0 &&
    sharedCount(write.identifiers, wanted) === wanted.length
  );
}

/** The nodes that use the result of one of these, directly or through operations. */
export function usersOf({ nodes, edges }: LogicalDag, sources: Iterable<string>): LogicalNode[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const uses = Map.groupBy(
    edges.filter(({ kind }) => kind === "data"),
    ({ from }) => from,
  );
  const users = new Set<LogicalNode>();
  // A Set's iteration also visits what is added on the way.
  const reached = new Set(sources);
  for (const id of reached) {
    for (const node of (uses.get(id) ?? []).flatMap(({ to }) => byId.get(to) ?? [])) {
      users.add(node);
      if (node.kind === "operation") reached.add(node.id);
    }
  }
  return [...users];
}
