// The public interfaces as data: as they are now, and as the snapshot has them.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";
import { z } from "zod";
import { topLevel } from "../../libs/config/src/load/config.ts";
import { permissions } from "../../libs/config/src/settings/permissions.ts";
import { writtenEntry } from "../../libs/config/src/servers/servers.ts";
import { controlInput, executeInput, TOOLS } from "../../libs/mcp/src/server/tools.ts";
import { startSystem } from "../support/system.ts";
import { cliSchemas } from "./cli-schemas.ts";
import type { Schema } from "./schema-breaks.ts";

export const SNAPSHOT_FOLDER: string = join(packageRoot, "tests", "compatibility", "fixtures", "interfaces");

export interface Content {
  readonly content?: Record<string, { readonly schema?: Schema }>;
}

export interface Operation {
  readonly summary: string;
  readonly "x-role": string;
  readonly parameters: readonly { name: string; in: string; required: boolean; schema: Schema }[];
  readonly requestBody?: Content;
  readonly responses: Record<string, Content>;
}

export interface OpenApi {
  readonly paths: Record<string, Record<string, Operation>>;
  readonly components: { readonly responses: Record<string, Content> };
}

export interface Interfaces {
  readonly openapi: OpenApi;
  /** By command, such as `reprise keys issue`. */
  readonly cli: Record<string, Schema>;
  /** By top-level key. */
  readonly config: Record<string, Schema>;
  /** Each tool's listed schema, and the stricter one that checks its calls. */
  readonly mcp: Record<string, Schema>;
}

/** Down to which depth a part's file has a line for each entry. */
const LINE_DEPTHS: Record<keyof Interfaces, number> = { openapi: 4, cli: 1, config: 3, mcp: 1 };

const inputSchema = (schema: z.ZodType): Schema =>
  z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) as Schema;

export async function currentInterfaces(): Promise<Interfaces> {
  await using system = await startSystem({ services: ["gateway"] });
  const keys = { ...topLevel.shape, mcpServers: z.record(z.string(), writtenEntry), permissions };
  return {
    openapi: await system.client.request("GET", "/v1/openapi.json"),
    cli: await cliSchemas(),
    config: Object.fromEntries(Object.entries(keys).map(([key, schema]) => [key, inputSchema(schema)])),
    mcp: {
      ...Object.fromEntries(TOOLS.map((tool) => [tool.name, tool.inputSchema as Schema])),
      "execute, as checked": inputSchema(executeInput),
      "control, as checked": inputSchema(controlInput),
    },
  };
}

export function readSnapshot(): Interfaces {
  const read = <Part>(part: keyof Interfaces) =>
    JSON.parse(readFileSync(join(SNAPSHOT_FOLDER, `${part}.json`), "utf8")) as Part;
  return { openapi: read("openapi"), cli: read("cli"), config: read("config"), mcp: read("mcp") };
}

/** Fully indented, the snapshot would have tens of thousands of lines. */
function print(value: unknown, depth: number, indent = ""): string {
  const isSpread = depth > 0 && typeof value === "object" && value !== null && !Array.isArray(value);
  const entries = isSpread ? Object.entries(value).filter(([, inner]) => inner !== undefined) : [];
  if (entries.length === 0) return JSON.stringify(value);
  const deeper = `${indent}  `;
  const lines = entries.map(
    ([key, inner]) => `${deeper}${JSON.stringify(key)}: ${print(inner, depth - 1, deeper)}`,
  );
  return `{\n${lines.join(",\n")}\n${indent}}`;
}

export function writeSnapshot(interfaces: Interfaces): void {
  mkdirSync(SNAPSHOT_FOLDER, { recursive: true });
  for (const [part, depth] of Object.entries(LINE_DEPTHS)) {
    writeFileSync(
      join(SNAPSHOT_FOLDER, `${part}.json`),
      `${print(interfaces[part as keyof Interfaces], depth)}\n`,
    );
  }
}
