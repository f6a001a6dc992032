/** Characters that take no room, reorder their neighbours or control a terminal. */
const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out hidden characters as JSON escapes, so that what an approver reads is what is sent. */
export function revealHidden(text: string): string {
  return text.replaceAll(HIDDEN, (hidden) => hidden.split("").map(escapeUnit).join(""));
}

/** For a name or a sentence, where a line break could make what follows pass for Reprise's own words. */
export function revealInLine(text: string): string {
  return revealHidden(text).replaceAll("\n", "\\n");
}
