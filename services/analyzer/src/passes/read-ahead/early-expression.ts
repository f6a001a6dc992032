// Values that can be worked out before the program reaches them. Time counts the steps of one block.
import type { EarlyHelper, EarlyValue } from "@reprise/contracts";
import type { Node } from "@reprise/language/syntax";

/** Bounds the code of one hint, since variables are written out in it. */
const TERMS_MAX = 200;

/** A place from which reads can be hinted. */
export interface HintSite {
  readonly time: number;
  readonly node: Node;
}

export interface EarlyExpression {
  /** It can be had at any later time. */
  readonly readyAt: number;
  readonly terms: number;
  /** Whether working it out early makes an object that is not the one the program will have. */
  readonly allocates: boolean;
  /** Gives nothing if a variable that it needs is out of scope there. */
  from(site: HintSite): EarlyValue | undefined;
}

export function fixed(value: EarlyValue): EarlyExpression {
  return { readyAt: 0, terms: 1, allocates: false, from: () => value };
}

export function constant(value: null | boolean | number | string | undefined): EarlyExpression {
  return fixed({ kind: "constant", value });
}

function combine(
  operands: readonly (EarlyExpression | undefined)[],
  build: (operands: EarlyValue[]) => EarlyValue,
  allocates = false,
): EarlyExpression | undefined {
  const known = operands.filter((operand) => operand !== undefined);
  const terms = known.reduce((sum, operand) => sum + operand.terms, 1);
  if (known.length < operands.length || terms > TERMS_MAX) return undefined;
  return {
    readyAt: Math.max(0, ...known.map(({ readyAt }) => readyAt)),
    terms,
    allocates: allocates || known.some((operand) => operand.allocates),
    from(site) {
      const written = known.map((operand) => operand.from(site));
      return written.every((value) => value !== undefined) ? build(written) : undefined;
    },
  };
}

export function helper(
  name: EarlyHelper,
  ...operands: (EarlyExpression | undefined)[]
): EarlyExpression | undefined {
  return combine(operands, (written) => ({ kind: "helper", name, operands: written }), name !== "get");
}

export function operator(
  symbol: string,
  ...operands: (EarlyExpression | undefined)[]
): EarlyExpression | undefined {
  return combine(operands, (written) => ({ kind: "operator", operator: symbol, operands: written }));
}

export function array(items: readonly (EarlyExpression | undefined)[]): EarlyExpression | undefined {
  return combine(items, (written) => ({ kind: "array", items: written }), true);
}

export function lambda(
  slots: readonly number[],
  body: EarlyExpression | undefined,
): EarlyExpression | undefined {
  return combine([body], ([written]) => ({ kind: "lambda", slots, body: written! }));
}
