/** Named evidence, or the weight of each piece of it. */
export type Features<Name extends string> = Readonly<Record<Name, number>>;

export interface Labeled<Name extends string> {
  readonly features: Features<Name>;
  readonly isTrue: boolean;
}

const SWEEPS = 60;
/** The precision of the belief in the prior weights: a few examples barely move them, hundreds decide. */
const PRIOR_STRENGTH = 0.5;

const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

function logitOf<Name extends string>(weights: Features<Name>, features: Features<Name>): number {
  let logit = 0;
  for (const name in weights) logit += weights[name] * features[name];
  return logit;
}

export function probability<Name extends string>(weights: Features<Name>, features: Features<Name>): number {
  return sigmoid(logitOf(weights, features));
}

/** Logistic regression that is drawn towards `prior`, by Newton steps on one weight at a time. */
export function fitLogistic<Name extends string>(
  prior: Features<Name>,
  rows: readonly Labeled<Name>[],
): Features<Name> {
  const weights: Record<Name, number> = { ...prior };
  const logits = rows.map(({ features }) => logitOf(prior, features));
  const names = Object.keys(prior) as Name[];
  const columns = names.map((name) => ({ name, values: rows.map(({ features }) => features[name]) }));
  for (let sweep = 0; sweep < SWEEPS; sweep += 1) {
    for (const { name, values } of columns) {
      let slope = PRIOR_STRENGTH * (weights[name] - prior[name]);
      let curvature = PRIOR_STRENGTH;
      values.forEach((value, at) => {
        const predicted = sigmoid(logits[at]!);
        slope += (predicted - Number(rows[at]!.isTrue)) * value;
        curvature += predicted * (1 - predicted) * value * value;
      });
      // Far from the optimum the curvature is tiny, and a full step would overshoot.
      const step = Math.max(-1, Math.min(1, slope / curvature));
      weights[name] -= step;
      values.forEach((value, at) => (logits[at]! -= step * value));
    }
  }
  return weights;
}
