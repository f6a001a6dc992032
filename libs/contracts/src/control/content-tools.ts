// The built-in tools that read resources and prompts. A call to one becomes a call to the server that it names.
import type { JsonObject } from "@reprise/util/json";

const string = { type: "string" };
const objectOf = (properties: JsonObject, ...required: string[]): JsonObject => ({
  type: "object",
  properties,
  required,
});
const promptInput = { name: string, arguments: { type: "object", additionalProperties: string } };

/** What a server is taken to have for each capability, beside its tools. */
export const CONTENT_METHODS = {
  resources: {
    name: "resources/read",
    description: "Reads one of the server's resources.",
    inputSchema: objectOf({ uri: string }, "uri"),
  },
  prompts: {
    name: "prompts/get",
    description: "Gets one of the server's prompts.",
    inputSchema: objectOf(promptInput, "name"),
  },
} as const;

const builtIn = (name: string) =>
  ({
    id: `std:${name}`,
    server: "std",
    name,
    effect: "read",
    verdict: "allow",
    digest: `std:${name}@1`,
  }) as const;

export const STD_CONTENT_TOOLS = [
  {
    ...builtIn("read_resource"),
    description: "Follow a resource_link: gives the contents of an MCP resource, by its URI.",
    inputSchema: objectOf({ server: string, uri: string }, "server", "uri"),
    outputSchema: {
      type: "array",
      items: objectOf({ uri: string, mimeType: string, text: string, blob: string }, "uri"),
    },
  },
  {
    ...builtIn("get_prompt"),
    description: "Fill in an MCP prompt.",
    inputSchema: objectOf({ server: string, ...promptInput }, "server", "name"),
    outputSchema: objectOf(
      {
        description: string,
        messages: { type: "array", items: objectOf({ role: string, content: {} }, "role", "content") },
      },
      "messages",
    ),
  },
] as const;
