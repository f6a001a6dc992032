// Two imports that cost every start much more than the modules themselves do.
import type { Plugin } from "esbuild";

const NAMESPACE = "quick-import";

const STAND_INS: Record<string, string> = {
  // Importing a built-in reads all of its exports, and those of this one load the whole of `fetch`.
  http: 'module.exports = process.getBuiltinModule("node:http");',
  // Each of typescript-eslint's files copies TypeScript's thousands of exports, unless they are marked as a module's.
  typescript: 'const ts = require("typescript"); module.exports = { ...ts, default: ts, __esModule: true };',
};

export const quickImports: Plugin = {
  name: "quick-imports",
  setup(build) {
    build.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === "import-statement" ? { path: "http", namespace: NAMESPACE } : undefined,
    );
    build.onResolve({ filter: /^typescript$/ }, ({ importer, kind }) =>
      kind === "require-call" && importer.includes("@typescript-eslint")
        ? { path: "typescript", namespace: NAMESPACE }
        : undefined,
    );
    build.onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => ({
      contents: STAND_INS[path] ?? "",
      resolveDir: process.cwd(),
    }));
  },
};
