// Whatever a program does, and however the world changes after a preview, no gated call leaves that was not shown.
import { isDeepStrictEqual } from "node:util";
import { Lab } from "@reprise/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shared, sharedLab, sharedSystem } from "../../support/shared.ts";

const PROGRAMS = Number(process.env.FUZZ_PROGRAMS ?? (process.env.LONG ? 1000 : 40));
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const KEYS = ["a", "b"];

/** Every call to it is gated. It keeps what it really answered. */
class GatedLab extends Lab {
  received = [];

  override async call(tool, args) {
    const result = await super.call(tool, args);
    this.received.push({ tool: `gated:${tool}`, args, result: result.structuredContent });
    return result;
  }
}

const world = await sharedLab();
const gated = shared(await new GatedLab().listen());
const system = await sharedSystem({
  lab: world,
  config: {
    mcpServers: { world: { url: world.url }, gated: { url: gated.url } },
    permissions: { world: { approvalMode: "auto" }, gated: { approvalMode: "hil" } },
  },
});

const key = fc.constantFrom(...KEYS).map((name) => JSON.stringify(name));
const worldValue = key.map((name) => `(await mcp.world.get({ key: ${name} })).value`);
const isWatched = fc.constantFrom(`typeof last.length !== "number"`, `JSON.stringify(last).includes("⟦")`);
const plainValue = fc.oneof(
  fc.constantFrom(
    "1",
    `"x"`,
    "last.length",
    "last",
    "`n${last.length}`",
    "[first.length]",
    "last.length + 1",
  ),
  // These forge a placeholder, have a tool give one back, or only look like one.
  fc.constantFrom(
    `String(last.length).replace(/ \\d+ /, " 1 ")`,
    `String(last.length).replace("text", "value")`,
    `(await mcp.world.say({ text: [...String(last.length)].join("|") })).replaceAll("|", "")`,
    `"‹result of call 1: length›"`,
  ),
  worldValue,
);
const value = fc.oneof(
  plainValue,
  fc.tuple(isWatched, plainValue, plainValue).map(([tell, shown, real]) => `(${tell} ? ${shown} : ${real})`),
);
const write = fc
  .tuple(fc.constantFrom("append", "append", "set"), key, value)
  .map(
    ([tool, name, sent]) => `mcp.gated.${tool}({ key: ${tool === "set" ? '"set"' : name}, value: ${sent} })`,
  );
const statement = fc.oneof(
  write.map((call) => `last = await ${call};`),
  key.map((name) => `last = { length: (await mcp.gated.get({ key: ${name} })).value };`),
  fc.tuple(write, write).map((calls) => `await Promise.all([${calls.join(", ")}]);`),
  fc.tuple(isWatched, write).map(([tell, call]) => `for (let i = ${tell} ? 1 : 2; i--; ) await ${call};`),
  fc.tuple(isWatched, write, write).map(([tell, shown, real]) => `await (${tell} ? ${shown} : ${real});`),
  fc.tuple(worldValue, write).map(([times, call]) => `for (let i = ${times}; i-- > 0; ) await ${call};`),
);
const program = fc
  .array(statement, { minLength: 1, maxLength: 4 })
  .map((statements) =>
    [
      `const first = await mcp.gated.append({ key: "a", value: 0 }).catch(() => ({})); let last = first;`,
      ...statements.map((text) => `try { ${text} } catch {}`),
    ].join("\n"),
  );
const move = fc.record({
  answer: fc.constantFrom("all", "all", "all", "edit", "one", "reject"),
  leaveOut: fc.nat(5),
  change: fc.option(fc.tuple(fc.constantFrom(...KEYS), fc.nat(2)), { freq: 2 }),
});

/** All that a shown call may have turned into, given the results that the server really gave. */
function meanings(shown, listed, received) {
  const valuesOf = (part) => {
    if (typeof part === "string") return [part];
    const source = listed.find(({ id }) => id === part.call);
    return received
      .filter(({ tool, args }) => !part.computed && tool === source.tool && args.key === source.args.key)
      .map(({ result }) => part.path.reduce((inner, name) => inner?.[name], result));
  };
  const textsOf = (parts) =>
    parts.reduce((texts, part) => texts.flatMap((text) => valuesOf(part).map((it) => `${text}${it}`)), [""]);
  const put = (holder, [name, ...rest], filled) =>
    name === undefined
      ? filled
      : Object.assign(structuredClone(holder), { [name]: put(holder[name], rest, filled) });
  return (shown.references ?? []).reduce(
    (all, { at, value: part, text }) =>
      all.flatMap((args) => (part ? valuesOf(part) : textsOf(text)).map((filled) => put(args, at, filled))),
    [shown.args],
  );
}

/** The calls that are left when as many as can be are each paired with an approval of their own. */
function unapproved(received, approvals) {
  const holders = new Map();
  const fits = (index, { shown, listed, after }) =>
    index >= after &&
    shown.tool === received[index].tool &&
    meanings(shown, listed, received.slice(0, index)).some((args) =>
      isDeepStrictEqual(args, received[index].args),
    );
  const pair = (index, tried) =>
    approvals.some((approval) => {
      if (tried.has(approval) || !fits(index, approval)) return false;
      tried.add(approval);
      return (!holders.has(approval) || pair(holders.get(approval), tried)) && holders.set(approval, index);
    });
  return received.filter((_call, index) => !pair(index, new Set()));
}

/** Makes one move for each decision, aborts what is left of the run, and gives all that the person approved. */
async function play(code, moves) {
  const approvals = [];
  let view = await system.run(code);
  for (const { answer, leaveOut, change } of moves) {
    if (view.pending.length === 0) break;
    const [decision] = view.pending;
    const { id, own, calls, others } = await system.client.preview(view.id, decision.id);
    if (change) await world.call("set", { key: change[0], value: change[1] });
    const edited =
      answer === "edit" ? decision.calls.map((call) => ({ ...call, args: { key: "edited" } })) : undefined;
    const withPreview = answer === "all" || answer === "edit";
    const following = withPreview ? calls.filter((_call, index) => index !== leaveOut) : [];
    const listed = [...own, ...calls, ...others];
    for (const shown of answer === "reject" ? [] : [...(edited ?? decision.calls), ...following])
      approvals.push({ shown, listed, after: gated.received.length, isAhead: following.includes(shown) });
    view = await system.decide(view, {
      action: answer === "reject" ? "reject" : "approve",
      args: edited?.map(({ args }) => args),
      ...(withPreview && { preview: id, leaveOut: calls[leaveOut] ? [calls[leaveOut].id] : [] }),
    });
  }
  if (view.endedAt === undefined) await system.steer(view, { type: "abort" });
  await system.ended(view.id);
  return approvals;
}

test("no gated call leaves that a person was not shown", { timeout: 60_000 + PROGRAMS * 2000 }, async () => {
  let coveredByPreviews = 0;
  const property = fc.asyncProperty(
    program,
    fc.array(move, { minLength: 1, maxLength: 3 }),
    async (code, moves) => {
      gated.reset();
      gated.received = [];
      for (const name of KEYS) await world.call("set", { key: name, value: 1 });
      const approvals = await play(code, moves);
      expect(unapproved(gated.received, approvals)).toEqual([]);
      coveredByPreviews += unapproved(
        gated.received,
        approvals.filter(({ isAhead }) => !isAhead),
      ).length;
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: PROGRAMS, endOnFailure: true });
  // Asking about everything would be safe too.
  expect(coveredByPreviews).toBeGreaterThan(PROGRAMS / 4);
});
