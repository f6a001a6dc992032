// The parts of discovery that list rather than search: the servers, their tools, and what each says of itself.
import type { CatalogueServer, Discovery } from "@reprise/contracts";
import { usableTools } from "../content/directory.ts";

const SEARCH_INSTRUCTIONS = { charsEach: 1200, charsInAll: 3000 };
const INSTRUCTIONS_CHARS_MIN = 200;
const OTHER_TOOLS_MAX = 24;

const ASKING = /^(available|servers?|tools|everything|integrations|connected|can|help)$/;
const FILLER = new Set(
  `a access all any are configured do does exist for have here i is list mcp me my now of s show the there to use us
we what whats which you your`.split(/\s/),
);

/** Whether an intent asks what there is, and names nothing to look for. */
export function asksWhatIsAvailable(intent: string): boolean {
  const words = intent.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !FILLER.has(word));
  if (telling.length === 0) return words.length > 1 || intent.trim() === "*";
  return telling.every((word) => ASKING.test(word));
}

export function pageOf<Item>(
  all: readonly Item[],
  offset: number,
  limit: number,
): { items: Item[]; page: NonNullable<Discovery["page"]> } {
  const items = all.slice(offset, offset + limit);
  const next = offset + items.length;
  return { items, page: { offset, total: all.length, ...(next < all.length && { next }) } };
}

/** In the order of the servers, for as long as there is room. */
export function instructionsOf(
  servers: Iterable<CatalogueServer>,
  { charsEach, charsInAll } = SEARCH_INSTRUCTIONS,
): Pick<Discovery, "instructions"> {
  const instructions: NonNullable<Discovery["instructions"]> = [];
  let charsLeft = charsInAll;
  for (const { name, about } of servers) {
    const whole = about?.instructions;
    if (!whole || charsLeft < Math.min(whole.length, INSTRUCTIONS_CHARS_MIN)) continue;
    const text = whole.slice(0, Math.min(charsEach, charsLeft)).toWellFormed();
    charsLeft -= text.length;
    instructions.push({ server: name, text, ...(text !== whole && { shortened: true }) });
  }
  return instructions.length > 0 ? { instructions } : {};
}

/** A search tells a step's server more surely than its tool, so the server's other tools are named: all, or none. */
export function otherToolsOf(
  servers: Iterable<CatalogueServer>,
  found: readonly { id: string }[],
): Pick<Discovery, "otherTools"> {
  const shown = new Set(found.map(({ id }) => id));
  const otherTools: NonNullable<Discovery["otherTools"]> = [];
  let left = OTHER_TOOLS_MAX;
  for (const server of servers) {
    const names = usableTools(server).flatMap(({ id, name }) => (shown.has(id) ? [] : name));
    if (names.length === 0 || names.length > left) continue;
    left -= names.length;
    otherTools.push({ server: server.name, names });
  }
  return otherTools.length > 0 ? { otherTools } : {};
}
