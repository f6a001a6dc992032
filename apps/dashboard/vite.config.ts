import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { ALIASES } from "../../scripts/aliases.ts";

const repository = join(import.meta.dirname, "../..");

export default defineConfig({
  root: import.meta.dirname,
  base: "/ui/",
  plugins: [react()],
  resolve: { alias: ALIASES },
  build: {
    outDir: join(repository, "dist/dashboard"),
    emptyOutDir: true,
    // The first versions with light-dark().
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    // The content security policy allows no data: font.
    assetsInlineLimit: 0,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    reportCompressedSize: false,
    rolldownOptions: {
      // "use client" in React libraries means nothing without a server that renders.
      onLog: (level, log, report) => void (log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log)),
      // The libs hold server-side checks too. What the pages do not use is dropped, with its imports.
      external: [/^node:/],
      treeshake: {
        moduleSideEffects: [{ test: /libs[\\/]|^node:|lru-cache/, sideEffects: false }],
      },
    },
  },
});
