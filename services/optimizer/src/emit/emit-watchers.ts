// Adds the hooks that tell the sandbox of rejections which it could not otherwise see.
import type { PromiseSources } from "@reprise/contracts";
import type { Rewriter } from "@reprise/language/source";

/** Call it last: a function's body must enclose whatever else is added to it. */
export function emitWatchers(out: Rewriter, sources: PromiseSources, $: string): void {
  // V8's errors print any `new` alike, so this one does not show in them.
  for (const span of sources.made) out.wrap(span, ` new ${$}hooks.Watched(`, ")");
  for (const { span, name } of sources.functions) {
    out.wrap(span, ` ${$}hooks.watchCalls(`, `, ${JSON.stringify(name)})`);
  }
  for (const { span, name } of sources.declared) {
    out.wrap(span, `${name} = ${$}hooks.watchCalls(${name}, ${JSON.stringify(name)}); `, "");
  }
  // The comma keeps an anonymous function from taking the variable's name.
  const keep = ` ${$}result = (0, `;
  for (const span of sources.returned) out.wrap(span, keep, ")");
  for (const span of sources.bareReturns) out.wrap(span, `{ ${$}result = void 0; `, " }");
  const opening = `let ${$}result; try { `;
  const closing =
    ` } catch (${$}error) { ${$}result = void 0; throw ${$}hooks.rejects(${$}error); }` +
    ` finally { ${$}hooks.resolves(${$}result); }`;
  for (const { span, isExpression } of sources.bodies) {
    if (isExpression) out.wrap(span, `{ ${opening}return${keep}`, `)${closing} }`);
    else out.wrap(span, opening, closing);
  }
}
