// Writes a script as a `CompiledFunction`: the program's own text, in one scope, with the hooks added at its probes.
import type { CompiledCode, Probe, Script } from "@reprise/contracts";
import { Rewriter } from "@reprise/language/source";
import { groupHints, leadHints, loopHints } from "./emit-hints.ts";
import { emitWatchers } from "./emit-watchers.ts";
import { mappingsOf } from "./source-map.ts";

export interface EmitContext {
  /** Each node's index in the logical DAG. */
  readonly nodeIndexes: ReadonlyMap<string, number>;
  /** For each unit, the index of its task. */
  readonly taskIndexes: readonly number[];
  readonly readsAhead: boolean;
  /** The names that the code finds in scope. */
  readonly scopeNames: readonly string[];
}

interface ScriptToEmit {
  readonly script: Script;
  /** The text that positions refer to. */
  readonly submitted: string;
  /** The task that control is in from the start. */
  readonly firstTask?: number;
  /** A function to call with the result. */
  readonly onResult?: string | undefined;
}

export function emitScript(
  { script, submitted, firstTask, onResult }: ScriptToEmit,
  context: EmitContext,
): CompiledCode {
  const $ = script.freePrefix;
  const out = new Rewriter(script.text);
  for (const probe of script.probes) emitProbe(out, probe, $, context);
  const loops = context.readsAhead ? script.loops : [];
  for (const [index, loop] of loops.entries()) emitLoop(out, loop, `${$}turn${index}`, $);
  const hasHints = loops.length > 0 || (context.readsAhead && script.probes.some(({ reads }) => reads));
  for (const span of script.thrown) out.wrap(span, ` ${$}hooks.thrown((`, "))");
  if (script.promises) emitWatchers(out, script.promises, $);

  const prelude = [
    `"use strict";`,
    `const ${$}counts = ${$}hooks.counts, ${$}first = (value) => value;`,
    // Its own iterator, since the program may have changed that of arrays.
    `const ${$}nothing = { [Symbol.iterator]: () => ({ next: () => ({ done: true }) }) };`,
    ...(hasHints ? [`const ${$}early = ${$}hooks.early, ${$}values = ${$}early.values;`] : []),
    `let { ${context.scopeNames.join(", ")} } = ${$}scope;`,
    ...(firstTask === undefined ? [] : [`${$}hooks.enter(${firstTask});`]),
  ];
  const redeclared = script.redeclared.join(", ");
  const [before, after] = onResult
    ? [
        `(async (${$}run) => { const ${$}value = await ${$}run; (${onResult})(${$}value); return ${$}value; })(`,
        ")",
      ]
    : ["", ""];
  const opening = `((${$}hooks, ${$}scope) => {\n${prelude.join("\n")}\nreturn ${before}(async function (${redeclared}) {\n`;
  const body = out.finish(markAdded);
  const text = `${opening}${body.text}\n})(${redeclared})${after};\n})`;
  const copied = body.copied.map(([at, from, length]): [number, number, number] => [
    at + opening.length,
    from,
    length,
  ]);
  return { text, mappings: mappingsOf({ text, copied }, script.copied, submitted) };
}

/** The sandbox leaves what is between these comments out of a function's text. The space guards against `//`. */
function markAdded(code: string): string {
  return ` /*<$r*/${code}/*$r>*/`;
}

function emitLoop(
  out: Rewriter,
  { statement, body, reads }: Script["loops"][number],
  turn: string,
  $: string,
): void {
  const kept = reads.awaited && `${$}${reads.awaited.slot}`;
  if (reads.awaited)
    out.wrap(reads.awaited.span, ` ${$}early.keep(`, `, (${$}value) => { ${kept} = ${$}value; })`);
  out.wrap(body, `{ ${turn}(); `, " }");
  out.wrap(statement, `{ ${kept ? `let ${kept}; ` : ""}const ${turn} = ${loopHints(reads, $)}; `, " }");
}

function emitProbe(out: Rewriter, probe: Probe, $: string, context: EmitContext): void {
  const { nodeIndexes, taskIndexes, readsAhead } = context;
  const group = readsAhead ? probe.reads : undefined;
  const leadsWithInput = group?.leader !== undefined && probe.shape === "value";
  const tasks = probe.enters
    .map((unit) => taskIndexes[unit])
    .filter((task, index, all) => task !== all[index - 1]);
  const notes = [
    ...tasks.map((task) => `${$}hooks.enter(${task})`),
    ...probe.ran.map((id) => `${$}counts[${nodeIndexes.get(id)}]++`),
    ...(probe.site === undefined ? [] : [`${$}hooks.site(${nodeIndexes.get(probe.site)})`]),
    ...(group && !leadsWithInput ? [groupHints(group, $)] : []),
  ].join(", ");
  if (notes === "") return;
  switch (probe.shape) {
    case "value":
      out.wrap(probe.span, ` ${$}first((`, `), ${notes})`);
      return leadsWithInput ? out.wrap(probe.span, ...leadHints(group, $)) : undefined;
    case "arguments":
      return out.insert(probe.span[0], `...${$}first(${$}nothing, ${notes})`);
    case "statement":
      return out.wrap(probe.span, `{ ${notes}; `, " }");
    case "declaration":
      return out.insert(probe.span[0], ` ${notes}; `);
  }
}
