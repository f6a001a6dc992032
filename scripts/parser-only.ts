// Programs are parsed by typescript-estree, which loads the whole of TypeScript: 9 MB, where parsing needs a sixth.
// This gives it only what its `parse` can reach. The type checker imports the real package.
import { globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build, type Plugin } from "esbuild";

const NAMESPACE = "parser-only";
/** These serve only a parse with types, or a project's files. */
const UNUSED =
  /(clear-caches|getWatchProgramsForProjects|create(Isolated|Project)Program|useProvidedPrograms|useProgramFromProjectService|createParserServices|semantic-or-syntactic-errors|project-service|tinyglobby|minimatch)(\.js)?$/;
const IMPORTER = /typescript-estree|ts-api-utils/;

const { resolve } = createRequire(import.meta.url);

function namesUsed(): Set<string> {
  const estree = globSync(join(dirname(resolve("@typescript-eslint/typescript-estree")), "**/*.js"));
  const files = [
    ...estree.filter((file) => !UNUSED.test(file) && !/native/i.test(file)),
    resolve("ts-api-utils"),
  ];
  const uses = files.flatMap((file) => [
    ...readFileSync(file, "utf8").matchAll(/\b(?:ts|typescript)\w*(?:\.default)?\.(\w+)/g),
  ]);
  return new Set(uses.map(([, name]) => name!));
}

function between(text: string, start: string, end: string): string {
  const from = text.indexOf(start);
  const to = text.indexOf(end, from + start.length);
  if (from < 0 || to < 0) throw new Error(`typescript.js no longer has "${start}" and then "${end}".`);
  return text.slice(from + start.length, to);
}

/** TypeScript ships as one function, from which a bundler can drop nothing. This is a module of some of its files. */
function typescriptAsModule(): string {
  const text = readFileSync(resolve("typescript"), "utf8");
  const file = (name: string) => `\n// src/${name}.ts\n`;
  const code = [
    between(text, file("compiler/corePublic"), file("compiler/commandLineParser")),
    // These give nodes their methods.
    between(text, file("services/utilities"), "\n// src/"),
    between(text, file("services/services"), "\n// src/"),
  ].join("\n");
  const declared = [...code.matchAll(/^(?:function|var) (\w+)/gm)].map(([, name]) => name!);
  return `
    ${between(text, '"use strict";', file("typescript/typescript"))}
    ${code}
    const parts = { ${[...namesUsed().intersection(new Set(declared))].join(", ")} };
    // Each of typescript-eslint's files copies all the exports, unless they are marked as a module's.
    module.exports = { ...parts, default: parts, __esModule: true };`;
}

async function shakenTypescript(): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents: typescriptAsModule() },
    platform: "node",
    treeShaking: true,
    write: false,
  });
  return outputFiles[0]!.text;
}

let shaken: Promise<string> | undefined;

export const parserOnly: Plugin = {
  name: NAMESPACE,
  setup(bundler) {
    bundler.onResolve({ filter: /^typescript$/ }, ({ importer }) =>
      IMPORTER.test(importer) ? { path: "typescript", namespace: NAMESPACE } : undefined,
    );
    bundler.onResolve({ filter: UNUSED }, ({ importer }) =>
      IMPORTER.test(importer) ? { path: "nothing", namespace: NAMESPACE } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: NAMESPACE }, async ({ path }) => ({
      contents: path === "typescript" ? await (shaken ??= shakenTypescript()) : "module.exports = {};",
    }));
  },
};
