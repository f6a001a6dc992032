// Types as text, with what is needed to combine them correctly.

/** TypeScript multiplies an intersection of unions out, and refuses one that grows too large. */
const INTERSECTION_WIDTH_MAX = 256;

export interface TypeText {
  readonly text: string;
  /** Whether it needs parentheses inside another type. */
  readonly compound: boolean;
  /** How many alternatives it has. */
  readonly width: number;
}

export const plain = (text: string, width = 1): TypeText => ({ text, compound: false, width });

export const UNKNOWN: TypeText = plain("unknown");
export const NEVER: TypeText = plain("never");

export function enclosed(type: TypeText): string {
  return type.compound ? `(${type.text})` : type.text;
}

function distinct(types: readonly TypeText[], neutral: TypeText): TypeText[] {
  const byText = new Map(types.map((type) => [type.text, type]));
  byText.delete(neutral.text);
  return [...byText.values()];
}

export function union(types: readonly TypeText[]): TypeText {
  const members = distinct(types, NEVER);
  if (members.some((type) => type.text === UNKNOWN.text)) return UNKNOWN;
  if (members.length <= 1) return members[0] ?? NEVER;
  const width = members.reduce((sum, type) => sum + type.width, 0);
  return { text: members.map((type) => type.text).join(" | "), compound: true, width };
}

/** Leaving a member out only widens the type, so it stays true. */
export function intersection(types: readonly TypeText[]): TypeText {
  const members: TypeText[] = [];
  let width = 1;
  for (const type of distinct(types, UNKNOWN)) {
    if (members.length > 0 && width * type.width > INTERSECTION_WIDTH_MAX) continue;
    members.push(type);
    width *= type.width;
  }
  if (members.length <= 1) return members[0] ?? UNKNOWN;
  return { text: members.map(enclosed).join(" & "), compound: true, width };
}
