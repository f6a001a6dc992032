// Random programs of the kind that agents write, with the traps that a compiler could fall into. A program is drawn
// from a list of numbers, so fast-check shrinks it by shortening and lowering those. Zero always picks the simplest.
import fc from "fast-check";

export const ARGS = { ids: [1, 2, 3], byName: { x: 1, y: 2 }, text: " a,b " };

const PREAMBLE = `let a = 1, b = "k0", n = 0;
const xs = [1, 2], same = xs, box = { id: 1, tags: [] }, alias = box, out = [];`;

/** Declared only in the programs that use them, since each changes what the analyzer can prove. */
const HELPERS: Readonly<Record<string, string>> = {
  next: `const next = () => ++n;`,
  twice: `const twice = (v) => [v, v];`,
  poke: `const poke = (target) => { target.id = ++n; };`,
  look: `const look = async (v) => (await mcp.lab.echo({ value: v })).value;`,
  orNull: `async function orNull(id) { try { return await mcp.lab.user({ id }); } catch { return null; } }`,
  save: `async function save(v) { await mcp.lab.append({ key: "k0", value: v }); return ++n; }`,
  spy: `const spy = { get id() { console.log("getter"); return ++n; } };`,
  money: `const money = { valueOf() { console.log("valueOf"); return ++n; }, toJSON() { return --n; } };`,
  watched: `const watched = new Proxy({ id: 2 }, { get(t, k) { console.log("trap"); return t[k]; } });`,
  counter: `const counter = { *[Symbol.iterator]() { console.log("iterator"); yield ++n; yield 2; } };`,
  thing: `const thing = { map(v) { out.push(v); return out.length; } };`,
};

const DEPTH_MAX = 2;
type Option = () => string;

class Writer {
  readonly #choices: readonly number[];
  #used = 0;
  #serial = 0;
  #locals: string[] = [];
  #depth = 0;
  #isInLoop = false;

  constructor(choices: readonly number[]) {
    this.#choices = choices;
  }

  program(): string[] {
    const statements = [];
    while (this.#used < this.#choices.length) statements.push(this.#statement());
    return [...statements, `return [a, b, n, xs, box, out, ${this.#locals.join(", ")}];`];
  }

  #of<Item>(items: readonly Item[]): Item {
    return items[(this.#choices[this.#used++] ?? 0) % items.length]!;
  }

  /** `common` options are picked four times in five. */
  #pick(common: readonly Option[], rare: readonly Option[] = common): string {
    return this.#of(this.#of([common, common, common, common, rare]))();
  }

  #name(): string {
    return `v${this.#serial++}`;
  }

  #local(): string {
    return this.#of(this.#locals.length > 0 ? this.#locals.slice(-3) : ["a"]);
  }

  #id(): string {
    return this.#pick(
      [
        () => this.#of(["1", "2", "3", "box.id", "xs[0]", "args.ids[1]"]),
        () => this.#of(["1", "2", this.#local()]),
      ],
      [() => this.#of(["9", "a", "next()", "spy.id", "watched.id", "alias.id"])],
    );
  }

  #key(): string {
    return this.#of([`"k0"`, `"k1"`, "b", "`k${a}`"]);
  }

  #value(): string {
    return this.#pick(
      [
        () => String(this.#of([0, 1, 2, 3, 4, 5, 6, 7])),
        () => this.#local(),
        () => `${this.#local()}?.${this.#of(["value", "id", "name"])}`,
        () =>
          this.#of([
            "a",
            "b",
            "n",
            "xs",
            "xs.length",
            "same[0]",
            "box",
            "box.id",
            "alias.tags",
            "out.length",
          ]),
        () => `(${this.#value()} ${this.#of(["+", "*", "===", "??", "&&", "||"])} ${this.#value()})`,
        () => `\`<\${${this.#value()}}>\``,
        () =>
          this.#of([
            `xs.map((x) => x * a)`,
            `xs.filter((x) => x > 1).join("-")`,
            `args.text.trim().split(",")`,
            `{ ...box, a }`,
            `[...xs, n]`,
            `Math.max(...xs)`,
            `xs.slice(-1)`,
            `[...new Set(xs)].sort()`,
          ]).replace(/^\{.*/, "($&)"),
      ],
      [
        () =>
          this.#of([
            "next()",
            "n++",
            "(a = n)",
            "xs.pop()",
            "spy.id",
            "(money + 1)",
            "money",
            "watched.id",
            "[...counter]",
          ]),
        () => `twice(${this.#value()})`,
        () => `thing.map(${this.#value()})`,
        () => `(${this.#test()} ? ${this.#value()} : ${this.#value()})`,
        () => `(await ${this.#read()})`,
        () => `${this.#local()}${this.#of([".value", ".id.toFixed(1)", ".map((x) => x).length"])}`,
      ],
    );
  }

  #test(): string {
    return this.#of([
      "a > 1",
      "n % 2",
      "xs.length > 2",
      "box.id === 1",
      `${this.#local()}?.active`,
      `!${this.#local()}`,
    ]);
  }

  #read(): string {
    return this.#pick(
      [
        () => `mcp.lab.echo({ value: ${this.#value()} })`,
        () => `mcp.lab.get({ key: ${this.#key()} })`,
        () => `mcp.lab.user({ id: ${this.#id()} })`,
      ],
      [
        () => `look(${this.#value()})`,
        () => `orNull(${this.#id()})`,
        () => this.#of(["mcp.lab.users()", "mcp.lab.user(box)", "mcp.lab.users({})", `mcp.lab.fail({ n })`]),
        () => `mcp.lab.user({ id: ${this.#id()} }).catch((error) => error.message)`,
      ],
    );
  }

  #declare(write: (name: string) => string): string {
    const name = this.#name();
    const statement = write(name);
    this.#locals.push(name);
    return statement;
  }

  #block(names: readonly string[] = [], isInLoop = this.#isInLoop): string {
    const outer = [this.#locals, this.#isInLoop] as const;
    [this.#locals, this.#isInLoop] = [[...this.#locals, ...names], isInLoop];
    this.#depth++;
    const shadow = this.#of(["", "", "", "", `let b = "k1"; `, "const box = { id: 3, tags: [] }; "]);
    const statements = Array.from({ length: this.#of([1, 2, 3]) }, () => this.#statement());
    this.#depth--;
    [this.#locals, this.#isInLoop] = outer;
    return `{ ${shadow}${statements.join(" ")} }`;
  }

  #loop(): string {
    const [item, other] = [this.#name(), this.#name()];
    const list = this.#of([
      "args.ids",
      "xs.slice(0, 3)",
      "await mcp.lab.users({})",
      "Object.keys(args.byName)",
      "args.ids.filter((id) => id !== a)",
      "counter",
    ]);
    return this.#pick(
      [
        () => `for (const ${item} of ${list}) ${this.#block([item], true)}`,
        () => `for (let ${item} = 1; ${item} <= 3; ${item}++) ${this.#block([item], true)}`,
        () =>
          `for (const [${other}, ${item}] of ${this.#of(["args.ids.entries()", "Object.entries(args.byName)"])}) ${this.#block([other, item], true)}`,
      ],
      [
        () =>
          `{ let ${other} = 0; for (const ${item} of xs) { if (${other}++ > 3) break; ${this.#block([item], true)} } }`,
        () => `{ let ${item} = 0; while (${item}++ < 2) ${this.#block([item], true)} }`,
      ],
    );
  }

  #compound(): string {
    if (this.#depth >= DEPTH_MAX) return `out.push(await ${this.#read()});`;
    return this.#of<Option>([
      () => this.#loop(),
      () => this.#loop(),
      () => `if (${this.#test()}) ${this.#block()}${this.#of([true, false]) ? "" : ` else ${this.#block()}`}`,
      () =>
        `try ${this.#block()} catch (error) { out.push(error.message); }${this.#of([true, true, false]) ? "" : ` finally ${this.#block()}`}`,
      () => `switch (a) { case 1: ${this.#block()} case 2: ${this.#block()} break; default: n++; }`,
    ])();
  }

  #mutation(): string {
    const target = this.#of(["a", "b", "alias.id", "box.id", "same[0]"]);
    return this.#of<Option>([
      () => `${target} = ${this.#of(["2", "3", "n", `"k1"`, `${this.#local()}?.id ?? 1`])};`,
      () => `out.push(JSON.stringify(${this.#value()}));`,
      () =>
        this.#of([
          "same.push(3);",
          "xs.reverse();",
          "box.tags.push(n);",
          "a++;",
          "n += 2;",
          "poke(alias);",
          "delete box.id;",
        ]),
      () =>
        this.#of([
          "xs.forEach((x) => { n += x; });",
          "[a, n] = [n, a];",
          "Object.assign(alias, { id: 2 });",
          "box.id ??= 3;",
        ]),
    ])();
  }

  #statement(): string {
    return this.#pick(
      [
        () => this.#declare((name) => `const ${name} = await ${this.#read()};`),
        () => this.#declare((name) => `const { value: ${name} = 0 } = await ${this.#read()};`),
        () => `out.push(await ${this.#read()});`,
        () => this.#declare((name) => `const ${name} = ${this.#value()};`),
        () => this.#mutation(),
        () => this.#compound(),
        () =>
          `await mcp.lab.${this.#of(["set", "append"])}({ key: ${this.#key()}, value: ${this.#value()} });`,
        () => `console.log("is " + JSON.stringify(${this.#value()}));`,
      ],
      [
        () =>
          this.#declare(
            (name) => `const ${name} = { x: await ${this.#read()}, y: [await ${this.#read()}] };`,
          ),
        () =>
          this.#declare(
            (name) =>
              `const ${name} = await Promise.all([mcp.lab.echo({ value: a }), mcp.lab.get({ key: b })]);`,
          ),
        () =>
          this.#declare(
            (name) =>
              `const ${name} = await Promise.allSettled(args.ids.map(async (id) => (await mcp.lab.user({ id: id + 1 })).name)).then((all) => all.map((one) => one.status));`,
          ),
        () =>
          `if (${this.#test()}) ${this.#of(this.#isInLoop ? ["continue;", "break;"] : ["return out;", `throw new RangeError("at " + n);`])}`,
        () =>
          `{ const bytes = Buffer.from(String(a)); bytes.slice(0, 1).fill(65); a = bytes.toString("base64url").slice(0, 6); }`,
        () => `a = await save(${this.#value()});`,
        () => `Promise.resolve().then(() => console.log("later " + n++));`,
        () => `await new Promise((resolve) => setTimeout(resolve, 0));`,
      ],
    );
  }
}

/** Top-level statements, one on each line. */
export const statements: fc.Arbitrary<string[]> = fc
  .array(fc.noBias(fc.nat(839)), { minLength: 10, maxLength: 110, size: "max" })
  .map((choices) => new Writer(choices).program());

export function programOf(body: readonly string[]): string {
  const text = body.join("\n");
  const helpers = Object.entries(HELPERS).filter(([name]) => new RegExp(`\\b${name}\\b`).test(text));
  return [PREAMBLE, ...helpers.map(([, code]) => code), text].join("\n");
}
