// Decides which keys of an object are fields' names. The others may be data, and are never shown.
import { isKnownName, type Vocabulary, wordsIn } from "./keys.ts";
import { DISTINCT_OBJECTS_MIN, type Field, type ObjectShape, type Shape } from "./shape.ts";

/** By how many times known names must outnumber the others to vouch for them. */
const VOUCHING_RATIO = 3;
const SCATTERED_KEYS_MIN = 3;

function kindsOf({ scalars = [], items, object }: Shape): string[] {
  return [
    ...scalars.filter((kind) => kind !== "null"),
    ...(items ? ["array"] : []),
    ...(object ? ["object"] : []),
  ];
}

/** A map's values are alike, and a record's mostly are not. */
function areMixed(shapes: readonly Shape[]): boolean {
  const kinds = shapes.map((shape) => kindsOf(shape).sort().join()).filter((kind) => kind !== "");
  return new Set(kinds).size > 1;
}

const shapesOf = (fields: readonly Field[]): Shape[] => fields.map(({ shape }) => shape);

/** The keys change from one object to the next. */
function areScattered({ fields, count }: ObjectShape): boolean {
  return fields.length >= SCATTERED_KEYS_MIN && fields.every((field) => 2 * field.count < count);
}

/** As `by_status` and `salesPerRegion` do, but not `created_by`. */
function announcesMap(key: string): boolean {
  return wordsIn(key)
    .slice(0, -1)
    .some((word) => word === "by" || word === "per");
}

/** Such as `weight_oz`. Several that share a word, as `kim_total` and `lee_total` do, are made from data. */
function isLoneCompound(field: Field, doubtful: readonly Field[], isKnown: Vocabulary): boolean {
  const words = wordsIn(field.key);
  const isRelated = (other: Field): boolean =>
    other !== field && wordsIn(other.key).some((word) => words.includes(word));
  return words.some(isKnown) && !doubtful.some(isRelated);
}

/** Keys with unknown words that the rest of a record speaks for. Only keys that every object had count, either way. */
function vouchedFor(object: ObjectShape, doubtful: readonly Field[], isKnown: Vocabulary): Field[] {
  const constant = object.fields.filter(({ count }) => count === object.count);
  if (object.rest || !areMixed(shapesOf(constant))) return [];
  const candidates = constant.filter((field) => doubtful.includes(field));
  const knownCount = constant.length - candidates.length;
  const isTable =
    object.hashes.length >= DISTINCT_OBJECTS_MIN &&
    (areMixed(shapesOf(candidates)) || knownCount >= VOUCHING_RATIO * doubtful.length);
  const isMostlyKnown = knownCount >= doubtful.length;
  return candidates
    .filter(({ key }) => !/^[A-Z]/.test(key))
    .filter((field) => isTable || (isMostlyKnown && isLoneCompound(field, doubtful, isKnown)));
}

/** `parentKey` is the key under which the object stands. */
export function namedFields(object: ObjectShape, parentKey: string, isKnown: Vocabulary): Field[] {
  const { fields, rest } = object;
  if (areScattered(object)) return [];
  const { known = [], doubtful = [] } = Object.groupBy(fields, ({ key }) =>
    isKnownName(key, isKnown) ? "known" : "doubtful",
  );
  if (!areMixed([...shapesOf(fields), rest ?? {}])) {
    const isMap = rest !== undefined || announcesMap(parentKey) || known.length <= doubtful.length;
    return isMap ? [] : known;
  }
  const named = new Set([...known, ...vouchedFor(object, doubtful, isKnown)]);
  return fields.filter((field) => named.has(field));
}
