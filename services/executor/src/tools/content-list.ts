// Reads a server's resources, templates or prompts. One bad item or cursor costs only itself.
import { CONTENT_KINDS, type ContentKind } from "@reprise/contracts";
import { isJsonObject, type JsonObject, nestsDeeperThan } from "@reprise/util/json";

const PAGES_MAX = 1000;
const ITEMS_MAX = 10_000;
const LIST_BYTES_MAX = 8 * 1024 * 1024;
const ITEM_NESTING_MAX = 50;
const METHOD_NOT_FOUND = -32_601;

export async function readContentList(
  kind: ContentKind,
  request: (method: string, params: JsonObject) => Promise<JsonObject>,
): Promise<JsonObject[]> {
  const { list, key } = CONTENT_KINDS[kind];
  const items = new Map<string, JsonObject>();
  const cursors = new Set<string>();
  let bytes = 0;
  for (let cursor: string | undefined; cursors.size < PAGES_MAX;) {
    const page: JsonObject = await request(list, cursor === undefined ? {} : { cursor }).catch((error) => {
      // Many servers have resources and no method for templates. Go writes "no cursor" as an empty one.
      if (error.code === METHOD_NOT_FOUND || cursor === "") return {};
      throw error;
    });
    const listed = page[kind];
    for (const item of Array.isArray(listed) ? listed : []) {
      if (!isJsonObject(item) || nestsDeeperThan(item, ITEM_NESTING_MAX)) continue;
      const address = item[key];
      if (typeof address !== "string" || items.has(address)) continue;
      bytes += Buffer.byteLength(JSON.stringify(item));
      if (items.size === ITEMS_MAX || bytes > LIST_BYTES_MAX) return [...items.values()];
      items.set(address, item);
    }
    if (typeof page.nextCursor !== "string" || cursors.has(page.nextCursor)) break;
    cursor = page.nextCursor;
    cursors.add(cursor);
  }
  return [...items.values()];
}
