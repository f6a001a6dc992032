// A conditional logit: of some options, each is as likely as the exponential of its weighted evidence.
// With the two options "no" and "yes", it is logistic regression.

/** Named evidence, or the weight of each piece of it. */
export type Features<Name extends string> = Readonly<Record<Name, number>>;

/** Evidence that is left out is 0. */
type Option<Name extends string> = Partial<Features<Name>>;

export interface Choice<Name extends string> {
  readonly options: readonly Option<Name>[];
  /** The position of the right one. */
  readonly right: number;
}

const STEPS = 15;
/** Far from the optimum the curvature is tiny, and a full step would overshoot. */
const STEP_MAX = 2;
/** The precision of the belief in the prior weights: a few examples barely move them, hundreds decide. */
const PRIOR_STRENGTH = 0.5;
/** Options that are less likely than this add nothing to the curvature but time. */
const NEGLIGIBLE = 1e-4;

const dot = (a: readonly number[], b: readonly number[]): number =>
  a.reduce((sum, value, at) => sum + value * b[at]!, 0);

function softmax(scores: readonly number[]): number[] {
  const highest = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - highest));
  const total = odds.reduce((a, b) => a + b, 0);
  return odds.map((each) => each / total);
}

const namesOf = <Name extends string>(weights: Features<Name>): Name[] => Object.keys(weights) as Name[];

export function chances<Name extends string>(
  weights: Features<Name>,
  options: readonly Option<Name>[],
): number[] {
  const names = namesOf(weights);
  return softmax(
    options.map((option) => names.reduce((sum, name) => sum + weights[name] * (option[name] ?? 0), 0)),
  );
}

export function probability<Name extends string>(weights: Features<Name>, features: Features<Name>): number {
  return chances(weights, [{}, features])[1]!;
}

export function yesOrNo<Name extends string>(features: Features<Name>, isTrue: boolean): Choice<Name> {
  return { options: [{}, features], right: Number(isTrue) };
}

/** Gauss-Jordan elimination. The matrix is positive definite, so no pivot is 0. */
function solve(matrix: readonly (readonly number[])[], values: readonly number[]): number[] {
  let rows = matrix.map((row, at) => [...row, values[at]!]);
  for (const at of values.keys()) {
    const pivot = rows[at]!.map((value) => value / rows[at]![at]!);
    rows = rows.map((row, other) =>
      other === at ? pivot : row.map((value, column) => value - row[at]! * pivot[column]!),
    );
  }
  return rows.map((row) => row.at(-1)!);
}

/** The likeliest weights, drawn towards `prior`, by Newton's method. */
export function fitWeights<Name extends string>(
  prior: Features<Name>,
  choices: Iterable<Choice<Name>>,
): Features<Name> {
  const names = namesOf(prior);
  const start = names.map((name) => prior[name]);
  const cases = Array.from(choices, ({ options, right }) => ({
    rows: options.map((option) => names.map((name) => option[name] ?? 0)),
    right,
  }));
  let weights = start;
  for (let count = 0; count < STEPS; count += 1) {
    const slope = weights.map((weight, at) => PRIOR_STRENGTH * (weight - start[at]!));
    const curvature = names.map((a) => names.map((b): number => (a === b ? PRIOR_STRENGTH : 0)));
    for (const { rows, right } of cases) {
      const likely = softmax(rows.map((row) => dot(row, weights)))
        .map((chance, at) => ({ chance, row: rows[at]! }))
        .filter(({ chance }) => chance > NEGLIGIBLE);
      const mean = names.map((_, at) => likely.reduce((sum, { chance, row }) => sum + chance * row[at]!, 0));
      for (const [i, line] of curvature.entries()) {
        slope[i]! += mean[i]! - rows[right]![i]!;
        for (const { chance, row } of likely) {
          const spread = chance * (row[i]! - mean[i]!);
          for (let j = 0; j < line.length; j += 1) line[j]! += spread * (row[j]! - mean[j]!);
        }
      }
    }
    const step = solve(curvature, slope);
    const share = Math.min(1, STEP_MAX / Math.max(...step.map(Math.abs)));
    weights = weights.map((weight, at) => weight - share * step[at]!);
  }
  return Object.fromEntries(names.map((name, at) => [name, weights[at]!])) as Features<Name>;
}
