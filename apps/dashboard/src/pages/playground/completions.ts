import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { CatalogueServer } from "@reprise/contracts";

const INFO_CHARS_MAX = 300;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Tools are found whatever separates their words, so most names need no brackets. */
export function member(name: string, rivals: readonly { readonly name: string }[]): string {
  const plain = (text: string): string => text.replaceAll(/[\s.-]/g, "_");
  const isAmbiguous = rivals.some((rival) => rival.name !== name && plain(rival.name) === plain(name));
  return IDENTIFIER.test(name) || (IDENTIFIER.test(plain(name)) && !isAmbiguous)
    ? `.${plain(name)}`
    : `[${JSON.stringify(name)}]`;
}

/** Offers every tool that policy does not deny, once `mcp.` has been typed. */
export function toolCompletions(
  servers: readonly CatalogueServer[],
): (context: CompletionContext) => CompletionResult | null {
  const options = servers.flatMap((server) =>
    server.tools
      .filter(({ verdict }) => verdict !== "deny")
      .map((tool): Completion => ({
        label: `mcp${member(server.name, servers)}${member(tool.name, server.tools)}`,
        detail: tool.verdict === "ask" ? "asks first" : tool.effect,
        info: tool.description.slice(0, INFO_CHARS_MAX),
      })),
  );
  return (context) => {
    const typed = context.matchBefore(/\bmcp\.[\w$.]*/);
    return typed && { from: typed.from, options, validFor: /^mcp\.[\w$.]*$/ };
  };
}
