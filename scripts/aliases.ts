// The `paths` of tsconfig.json for Vite and Vitest, which would apply them only to the files that it type-checks.
import { join } from "node:path";

const from = (path: string): string => join(import.meta.dirname, "..", path);

export const ALIASES: { find: RegExp; replacement: string }[] = [
  { find: /^@reprise\/server$/, replacement: from("apps/server/src") },
  { find: /^@reprise\/services\/(.+)$/, replacement: from("services/$1/src") },
  { find: /^@reprise\/([^/]+)(.*)$/, replacement: from("libs/$1/src$2") },
];
