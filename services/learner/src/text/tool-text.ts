import type { CatalogueTool } from "@reprise/contracts";

/** `getUserByID`, `get_user` and `get-user` as the words that a person would write. */
export function splitIdentifier(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2")
    .replace(/[_.:/-]+/g, " ")
    .trim();
}

/** The text whose words are indexed for a tool. */
export function toolText({
  server,
  name,
  description,
}: Pick<CatalogueTool, "server" | "name" | "description">): string {
  return `${name} ${server} ${description}`;
}
