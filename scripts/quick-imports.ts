// Two imports that cost every start much more than what is used of them.
import type { Plugin } from "esbuild";

const NAMESPACE = "quick-import";

export const quickImports: Plugin = {
  name: "quick-imports",
  setup(build) {
    // Importing a built-in reads all of its exports, and those of this one load the whole of `fetch`.
    build.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === "import-statement" ? { path: "http", namespace: NAMESPACE } : undefined,
    );
    build.onLoad({ filter: /^/, namespace: NAMESPACE }, () => ({
      contents: 'module.exports = process.getBuiltinModule("node:http");',
    }));
    // `z` holds zod's messages in fifty languages.
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};
