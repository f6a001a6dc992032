// A TypeScript language service that keeps the standard library parsed between checks.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import ts from "typescript";

/** The compiler is bundled, so it cannot find its library files by itself. */
const LIBRARY_FOLDER = dirname(createRequire(import.meta.url).resolve("typescript"));
const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2024,
  // What is not known stays `any`, and a field that may be missing or null is taken to be there.
  strict: false,
  types: [],
  noEmit: true,
};

export class LanguageService {
  #files: ReadonlyMap<string, string> = new Map();
  #version = 0;
  readonly #service = ts.createLanguageService({
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    getCompilationSettings: () => OPTIONS,
    getCurrentDirectory: () => "/",
    getDefaultLibFileName: () => join(LIBRARY_FOLDER, "lib.es2024.d.ts"),
    getScriptFileNames: () => [...this.#files.keys()],
    getScriptVersion: (name) => (this.#files.has(name) ? String(this.#version) : ""),
    getScriptSnapshot: (name) => {
      const text = this.#read(name);
      return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
    },
    fileExists: (name) => this.#read(name) !== undefined,
    readFile: (name) => this.#read(name),
  });

  /** `files` replace those of the last check. */
  programOf(files: ReadonlyMap<string, string>): ts.Program {
    this.#files = files;
    this.#version++;
    return this.#service.getProgram()!;
  }

  /** A program can name a file, as in `import("...")`, and none but the library's is ever opened. */
  #read(name: string): string | undefined {
    const isLibrary = join(dirname(name)) === LIBRARY_FOLDER && name.endsWith(".d.ts");
    return this.#files.get(name) ?? (isLibrary ? ts.sys.readFile(name) : undefined);
  }
}
