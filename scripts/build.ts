// Bundles every `*.entry.ts` (a process or worker) and `*.guest.ts` (code for isolates) into dist/.
// Nx runs it, after the targets that put the dashboard and the empty database there.
import { createHash } from "node:crypto";
import { cpSync, globSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";
import { HOSTING_COMMANDS } from "../bin/hosting-commands.js";
import { parserOnly } from "./parser-only.ts";
import { quickImports } from "./quick-imports.ts";

/**
 * Every start loads these, and finding their thousands of files is slow. Import them statically: once inlined,
 * `import()` of a CommonJS package gives only its default export.
 */
const INLINED = [
  "@jridgewell/sourcemap-codec",
  "@modelcontextprotocol/client",
  "@modelcontextprotocol/node",
  "@modelcontextprotocol/server",
  "@nestjs/common",
  "@nestjs/core",
  "@nestjs/microservices",
  "@nestjs/platform-express",
  "@opentelemetry/api",
  "@typescript-eslint/scope-manager",
  "@typescript-eslint/typescript-estree",
  "@typescript-eslint/visitor-keys",
  "commander",
  "cross-spawn",
  "diff",
  "eventsource-parser",
  "fastest-levenshtein",
  "graphology",
  "graphology-dag",
  "immutable",
  "jsonc-parser",
  "kysely",
  "lru-cache",
  "p-limit",
  "pathe",
  "pino",
  "reflect-metadata",
  "rxjs",
  "toml-eslint-parser",
  "tough-cookie",
  "yaml",
  "zod",
];

/** Nest loads these only for features that Reprise does not use. */
const NEST_OPTIONALS = [
  "@grpc/*",
  "@nats-io/*",
  "@nestjs/websockets",
  "amqp-connection-manager",
  "amqplib",
  "class-transformer",
  "class-validator",
  "ioredis",
  "kafkajs",
  "mqtt",
];

const PACKAGE_FOLDER = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly license?: string;
  readonly dependencies: object;
}

function manifestOf(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
}

function entryPoints(suffix: string): Record<string, string> {
  const files = globSync(`{apps,libs,services}/*/src/**/*${suffix}`);
  return Object.fromEntries(files.map((file) => [basename(file, suffix), file]));
}

/** The licence of every package that has code in the bundles. */
function notices(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []));
  const noticeOf = (folder: string) => {
    const { name, version, license } = manifestOf(folder);
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|thirdparty)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
    return [`==== ${name} ${version} (${license}) ====`, ...texts].join("\n\n");
  };
  return [...folders].sort().map(noticeOf).join("\n\n");
}

/** One wider character would double the memory that a source takes. esbuild leaves some in regular expressions. */
function asAscii(source: string): string {
  return source.replaceAll(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function digestOfBundles(): string {
  const hash = createHash("sha256");
  for (const file of globSync("dist/**/*.js").sort()) hash.update(readFileSync(file));
  return hash.digest("hex");
}

const withoutHostingCommands: Plugin = {
  name: "without-hosting-commands",
  setup(bundler) {
    const filter = new RegExp(String.raw`commands[\\/][\w-]+[\\/](${HOSTING_COMMANDS.join("|")})\.ts$`);
    bundler.onLoad({ filter }, () => ({ contents: "" }));
  },
};

const { version, dependencies } = manifestOf(".");

for (const old of globSync("dist/{*.js,build.json,guest}")) rmSync(old, { recursive: true });

const { cli = "", ...otherProcesses } = entryPoints(".entry.ts");
const forNode = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node24",
  metafile: true,
  plugins: [parserOnly, quickImports],
  // Its main file hides its imports from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  external: [...Object.keys(dependencies).filter((name) => !INLINED.includes(name)), ...NEST_OPTIONALS],
} satisfies BuildOptions;

/**
 * One function for bin/run-command.js to call, since V8 can cache what has run of a script but not of a module.
 * What the sources load with `import()` still runs only then.
 */
async function buildCommand(name: string, plugins: readonly Plugin[] = []) {
  const built = await build({
    ...forNode,
    entryPoints: { [name]: cli },
    plugins: [...forNode.plugins, ...plugins],
    format: "cjs",
    supported: { "dynamic-import": false },
    minifyWhitespace: true,
    // Keeps the positions in a stack trace usable.
    lineLimit: 200,
    legalComments: "none",
    banner: { js: '(function (require, __filename, __dirname, __url) { "use strict";' },
    footer: { js: "})" },
    define: { "import.meta.url": "__url", "import.meta.dirname": "__dirname" },
  });
  writeFileSync(`dist/${name}.js`, asAscii(readFileSync(`dist/${name}.js`, "utf8")));
  return built;
}

const command = await buildCommand("cli");
await buildCommand("client", [withoutHostingCommands]);

const processes = await build({
  ...forNode,
  entryPoints: otherProcesses,
  splitting: true,
  format: "esm",
  // What inlined CommonJS expects to find.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" },
});

const guests = await build({
  entryPoints: entryPoints(".guest.ts"),
  outdir: "dist/guest",
  bundle: true,
  format: "iife",
  // An isolate is no browser, and libraries' browser builds expect natives that it lacks.
  platform: "neutral",
  mainFields: ["module", "main"],
  // Every run parses this.
  minifyWhitespace: true,
  target: "es2024",
  metafile: true,
});

const bundled = [command, processes, guests].flatMap(({ metafile }) => Object.keys(metafile.inputs));
// Vite lists the licences of the dashboard's code, but not of its fonts.
const fonts = globSync("node_modules/@fontsource-variable/*");
// TypeScript's parser comes through a plugin, so it is not among the inputs.
const parser = "node_modules/typescript";
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices([...bundled, parser, ...fonts]));

// As a dependency isolated-vm would try to compile itself on older Node, so its prebuilt binaries ship instead.
for (const part of ["prebuilds", "LICENSE"]) {
  cpSync(`node_modules/isolated-vm/${part}`, `dist/isolated-vm/${part}`, { recursive: true });
}

// Written last: it marks the build as whole, and tells a command whether a running process is of the same one.
writeFileSync("dist/build.json", JSON.stringify({ version, digest: digestOfBundles() }));
