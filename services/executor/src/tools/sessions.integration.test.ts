import { describe, expect, it } from "vitest";
import { openToolbox, sharedBus, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said, toolsNamed } from "./fixtures/mock-server.ts";

const LATER = { continuesSession: true };
const LOST = { kind: "error", message: expect.stringContaining("was lost") };

async function workspaceServer() {
  const mock = await MockServer.start();
  const selected = new Map<unknown, unknown>();
  mock.tools = toolsNamed("select_workspace", "list_logs");
  mock.onCall = ({ name, args, session, answer }) => {
    if (name === "list_logs") return answer(said(`logs of ${selected.get(session)}`));
    // Slow, so that a call which did not wait its turn would come first.
    setTimeout(() => answer(said(String(selected.set(session, args.id).size))), 20);
  };
  return { mock, config: { mcpServers: { mock: { url: mock.url, stateful: true } } } };
}

describe("a stateful server", () => {
  it("select, then list: each run has one session, and its calls keep their order", async () => {
    const { mock, config } = await workspaceServer();
    const { call, toolbox, tool } = await openToolbox(config);
    const selectAndList = (run: string) =>
      Promise.all([
        call("mock:select_workspace", { id: run }, { run }),
        call("mock:list_logs", {}, { run, ...LATER }),
      ]);

    const [[, a], [, b]] = await Promise.all([selectAndList("a"), selectAndList("b")]);

    expect([a, b]).toEqual([valueOf("logs of a"), valueOf("logs of b")]);
    expect(await tool("mock:list_logs")).toMatchObject({ stateful: true, parallel: false });
    expect(mock.sessions.size).toBe(2);
    await toolbox.endRun({ tenant: "default", run: "a" });
    expect(mock.sessions.size).toBe(1);
  });

  it("select, wait for an approval, then list: another executor goes on in the same session", async () => {
    const [{ mock, config }, bus] = [await workspaceServer(), await sharedBus()];
    const first = await openToolbox(config, { bus });
    await first.call("mock:select_workspace", { id: "kept" });
    await first.close();

    const second = await openToolbox(config, { bus });
    expect(await second.call("mock:list_logs", {}, LATER)).toEqual(valueOf("logs of kept"));
    await second.close();

    const third = await openToolbox(config, { bus });
    await third.toolbox.endRun({ tenant: "default", run: "run-1" });
    expect(mock.sessions.has(mock.calls[0]!.session!)).toBe(false);
    expect(await third.call("mock:list_logs", {}, LATER)).toEqual(LOST);
  });

  it("fails a call rather than send it to a fresh session", async () => {
    const { mock, config } = await workspaceServer();
    const { call } = await openToolbox(config);
    await call("mock:select_workspace", { id: "a" });

    mock.sessions.clear();

    expect(await call("mock:list_logs", {}, LATER)).toEqual(LOST);
    expect(await call("mock:list_logs", {}, LATER)).toEqual(LOST);
    expect(await call("mock:list_logs", {}, { run: "unknown here", ...LATER })).toEqual(LOST);
    expect(mock.calls).toHaveLength(1);
  });
});

describe("cookies", () => {
  /** Gives each handshake, or each stream of the older transport, a cookie of its own. */
  function pinSessions(mock: MockServer, opens: (method: string | undefined, body: string) => boolean): void {
    let replica = 0;
    mock.intercept = ({ method }, response, body) => {
      if (opens(method, body)) {
        const lasting = `replica=${++replica}; Path=/; Expires=Fri, 01 Jan 2100 00:00:00 GMT`;
        response.setHeader("set-cookie", [lasting, "other=1; Path=/other", "gone=1; Max-Age=0"]);
      }
      return false;
    };
  }
  const cookiesAt = ({ calls }: MockServer) => calls.map(({ request }) => request.headers.cookie);

  it("go back within their session alone, also from another executor", async () => {
    const [mock, bus] = [await MockServer.start(), await sharedBus()];
    const config = { mcpServers: { mock: { url: mock.url, stateful: true } } };
    const first = await openToolbox(config, { bus });
    pinSessions(mock, (_method, body) => body.includes('"initialize"'));
    mock.onCall = ({ args, response, answer }) => {
      if (args.moves) response.setHeader("set-cookie", "replica=moved; Path=/");
      answer(said("done"));
    };
    await first.call("mock:work", { moves: true }, { run: "a" });
    await first.call("mock:work", {}, { run: "b" });
    await first.close();

    const second = await openToolbox(config, { bus });
    for (const run of ["a", "b"]) await second.call("mock:work", {}, { run, ...LATER });

    expect(cookiesAt(mock)).toEqual(["replica=1", "replica=2", "replica=moved", "replica=2"]);
  });

  it("go back over the older transport, beside those of the entry", async () => {
    const mock = await MockServer.start("sse");
    pinSessions(mock, (method) => method === "GET");
    const entry = { url: mock.url, type: "sse", headers: { Cookie: "team=a; replica=0" } };

    await (await openToolbox({ mcpServers: { mock: entry } })).call("mock:work");

    expect(cookiesAt(mock)).toEqual(["team=a; replica=1"]);
  });
});
