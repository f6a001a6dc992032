// From the text as submitted to the body of an async function in plain JavaScript.
import type { CopiedSpan, Position } from "@reprise/contracts";
import { Lines } from "../source/lines.ts";
import { originalOffset, Rewriter } from "../source/rewriter.ts";
import { checkEarlyErrors, checkStrayFences } from "./early-errors.ts";
import { eraseTypes } from "./erase-types.ts";
import { lowerTypeScript } from "./lower-typescript.ts";
import { parseBody, type ParsedSource } from "./parse.ts";
import { withErrorPosition } from "./program-error.ts";
import { returnResult } from "./return-result.ts";
import { skipTrivia, walk } from "./tree.ts";
import { removeFence, removeShebang } from "./unwrap-text.ts";

export interface NormalizedSource extends ParsedSource {
  readonly copied: CopiedSpan[];
  /** No name in the text starts with this. */
  readonly freePrefix: string;
  /** Where an offset of `text` is in the text as submitted. */
  positionAt(offset: number): Position;
}

export function normalize(submitted: string, nestingDepthMax: number): NormalizedSource {
  const lines = new Lines(submitted);
  const { written, freePrefix, text, copied } = withErrorPosition(
    (offset) => (offset === undefined ? {} : lines.positionAt(offset)),
    () => rewrite(submitted, nestingDepthMax),
  );
  const positionAt = (offset: number): Position => lines.positionAt(originalOffset(copied, offset));
  const parsed = withErrorPosition(
    (offset) => (offset === undefined ? {} : positionAt(offset)),
    () => {
      checkEarlyErrors(text, nestingDepthMax);
      return text === written.text ? written : parseBody(text, Infinity);
    },
  );
  return { ...parsed, copied, freePrefix, positionAt };
}

function rewrite(submitted: string, nestingDepthMax: number) {
  const written = parseBody(removeShebang(removeFence(submitted)), nestingDepthMax);
  checkStrayFences(written);
  const freePrefix = findFreePrefix(written);
  const out = new Rewriter(written.text);
  eraseTypes(written.root, out);
  lowerTypeScript(written.root, out);
  closeStatements(written, out);
  returnResult(written, out, `${freePrefix}_`);
  return { written, freePrefix, ...out.finish() };
}

/** `i++` ends its statement before a line that starts with a bracket. Once it is wrapped in a call, it would not. */
function closeStatements({ root, text }: ParsedSource, out: Rewriter): void {
  walk(root, (node) => {
    if (node.type !== "UpdateExpression" || node.prefix) return;
    if (/[([`]/.test(text.charAt(skipTrivia(text, node.range[1])))) out.insert(node.range[1], ";");
  });
}

/** Looks at the tree as well as the text, since a name can be spelled with escapes. */
function findFreePrefix({ root, text }: ParsedSource): string {
  const taken = new Set(Array.from(text.matchAll(/\$r\d+\$/g), ([prefix]) => prefix));
  if (text.includes("\\u")) {
    walk(root, (node) => void (node.type === "Identifier" && taken.add(/^\$r\d+\$|/.exec(node.name)![0])));
  }
  let serial = 0;
  while (taken.has(`$r${serial}$`)) serial++;
  return `$r${serial}$`;
}
