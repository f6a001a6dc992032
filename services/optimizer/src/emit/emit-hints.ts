// Writes the analyzer's findings about early reads as calls to `hooks.early`.
import type { EarlyStep, EarlyValue, LoopReads, ReadGroup } from "@reprise/contracts";

/** `$` starts every name that the compiler adds. */
function value(early: EarlyValue, $: string): string {
  const all = (values: readonly EarlyValue[]): string[] => values.map((inner) => value(inner, $));
  switch (early.kind) {
    case "constant":
      return JSON.stringify(early.value) ?? "void 0";
    case "variable":
      return early.name;
    case "slot":
      return `${$}${early.slot}`;
    case "array":
      return `[${all(early.items).join(", ")}]`;
    case "lambda":
      return `(${early.slots.map((slot) => `${$}${slot}`).join(", ")}) => ${value(early.body, $)}`;
    case "helper":
      return `${$}values.${early.name}(${all(early.operands).join(", ")})`;
    case "operator": {
      const operands = all(early.operands);
      if (early.operator === "?:") return `(${operands[0]} ? ${operands[1]} : ${operands[2]})`;
      return operands.length === 1
        ? `(${early.operator} ${operands[0]})`
        : `(${operands.join(` ${early.operator} `)})`;
    }
  }
}

function statement(step: EarlyStep, $: string): string {
  switch (step.kind) {
    case "read":
      return `${$}early.read(${JSON.stringify(step.path)}, ${value(step.args, $)});`;
    case "reads":
      return `${$}early.reads(${JSON.stringify(step.path)}, ${value(step.inputs, $)});`;
    case "change":
      return `${$}early.change(${value(step.target, $)}, ${JSON.stringify(step.key) ?? "void 0"}, ${step.deep});`;
  }
}

function block(steps: readonly EarlyStep[], $: string): string {
  return `{ ${steps.map((step) => statement(step, $)).join(" ")} }`;
}

/** An expression, for a group that is led by a helper or by a call with no input. */
export function groupHints({ leader, steps }: ReadGroup, $: string): string {
  const own: EarlyStep[] = leader ? [{ kind: "read", path: leader, args: { kind: "constant" } }] : [];
  return `${$}early.group(() => ${block([...own, ...steps], $)})`;
}

/** What goes before and after a leading call's input, so that its own read is hinted first. */
export function leadHints({ leader, steps }: ReadGroup, $: string): [string, string] {
  return [` ${$}early.lead(`, `, ${JSON.stringify(leader)}, () => ${block(steps, $)})`];
}

/** An expression for the function that each turn calls first. */
export function loopHints({ slot, over, steps }: LoopReads, $: string): string {
  const turn = (body: string): string => `(${$}${slot}) => ${body}`;
  if (over.kind === "items")
    return `${$}early.eachItem(() => ${value(over.items, $)}, ${turn(block(steps, $))})`;
  const parts = [
    `() => ${value(over.first, $)}`,
    turn(value(over.test, $)),
    turn(value(over.next, $)),
    turn(block(steps, $)),
  ];
  return `${$}early.eachCount(${parts.join(", ")})`;
}
