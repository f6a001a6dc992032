import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { CatalogueServer, CatalogueTool, Discovery } from "@reprise/contracts";
import { post } from "../../api/http.ts";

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

/** Asked for whenever it is shown, since a run may just have taught the tool's result type. */
async function signatureOf({ id, description }: CatalogueTool): Promise<Node> {
  const found = await post<Discovery>("/v1/discover", { intent: id }).catch(() => undefined);
  const signature = found?.tools.find((tool) => tool.id === id)?.signature;
  return document.createTextNode(signature ?? description.slice(0, INFO_CHARS_MAX));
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
        detail: tool.conditional ? "may ask first" : tool.verdict === "ask" ? "asks first" : tool.effect,
        info: () => signatureOf(tool),
      })),
  );
  return (context) => {
    const typed = context.matchBefore(/\bmcp\.[\w$.]*/);
    return typed && { from: typed.from, options, validFor: /^mcp\.[\w$.]*$/ };
  };
}
