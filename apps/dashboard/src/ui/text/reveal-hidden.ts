/** Characters that take no room or that reorder their neighbours. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu;

const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out hidden characters as JSON escapes, so that what an approver reads is what is sent. */
export function revealHidden(text: string): string {
  return text.replaceAll(HIDDEN, (hidden) => hidden.split("").map(escapeUnit).join(""));
}
