// What a mend did otherwise than the run that failed.
import type { Failure, Lesson, Usage } from "../episodes/lesson.ts";

const MEMBERS_MAX = 3;

export type Change =
  | { readonly kind: "added"; readonly key: string; readonly mark: string }
  | { readonly kind: "changed"; readonly key: string; readonly mark: string; readonly was: string }
  | { readonly kind: "removed"; readonly key: string }
  | { readonly kind: "calledFirst" | "replaced" | "calledLater"; readonly tool: string }
  | { readonly kind: "read"; readonly members: readonly string[]; readonly was: string | undefined };

export type FailedRun = Lesson & { readonly failure: Failure };

function toolsBefore(usages: readonly Usage[], tool: string): Set<string> {
  const tools = usages.map((usage) => usage.tool);
  return new Set(tools.slice(0, tools.indexOf(tool)));
}

function changedArguments(failed: Usage, mended: Usage): Change[] {
  const [before, after] = [new Map(failed.args), new Map(mended.args)];
  const given = mended.args.flatMap(([key, marks]): Change[] => {
    const [[was] = [], [mark = ""]] = [before.get(key), marks];
    if (was === undefined) return [{ kind: "added", key, mark }];
    return marks.includes(was) ? [] : [{ kind: "changed", key, mark, was }];
  });
  return [
    ...given,
    ...failed.args.flatMap(([key]): Change[] => (after.has(key) ? [] : [{ kind: "removed", key }])),
  ];
}

/** Nothing if the same steps were only tried again. */
export function changesBetween(failed: FailedRun, { usages, program }: Lesson): Change[] {
  const { tool, isMisreading } = failed.failure;
  const [old, mended] = [failed.usages, usages].map((all) => all.find((usage) => usage.tool === tool));
  if (!old) return [];
  if (!mended) {
    const other = usages.find((usage) => !failed.usages.some((each) => each.tool === usage.tool));
    return other ? [{ kind: "replaced", tool: other.tool }] : [];
  }
  const [before, now] = [toolsBefore(failed.usages, tool), toolsBefore(usages, tool)];
  const later = [...before.difference(now)].filter((other) => usages.some((usage) => usage.tool === other));
  const members = (program?.members ?? [])
    .filter((name) => !failed.program?.members.includes(name))
    .slice(0, MEMBERS_MAX);
  return [
    ...[...now.difference(before)].map((other): Change => ({ kind: "calledFirst", tool: other })),
    ...later.map((other): Change => ({ kind: "calledLater", tool: other })),
    ...changedArguments(old, mended),
    ...(isMisreading ? [{ kind: "read", members, was: failed.program?.form } as const] : []),
  ];
}

/** Whether a run that worked did without this change. */
export function didWithout(change: Change, tool: string, { usages, program }: Lesson): boolean {
  const args = new Map(usages.find((usage) => usage.tool === tool)?.args);
  switch (change.kind) {
    case "added":
      return !args.has(change.key);
    case "removed":
      return args.has(change.key);
    case "changed":
      return args.get(change.key)?.includes(change.was) ?? false;
    case "calledFirst":
      return !toolsBefore(usages, tool).has(change.tool);
    case "calledLater":
      return toolsBefore(usages, tool).has(change.tool);
    case "replaced":
      return true;
    case "read":
      return program?.form === change.was;
  }
}
