import { expect, test } from "vitest";
import { discoveryReply } from "../replies/discovery-reply.ts";
import { serverList } from "./server-list.ts";

const serversOf = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ name: `crm${index}`, about: "find, add, merge", tools: 3 }));

test("the words on each server give way before any name does", () => {
  expect(serverList(serversOf(1), 50)).toBe("Servers: crm0 (find, add, merge).");
  expect(serverList(serversOf(3), 40)).toBe("Servers: crm0 (find); crm1 (find); crm2 (find).");
  expect(serverList(serversOf(900), 50)).toMatch(
    /^Servers: crm0; crm1; .*89\d more: ask "what is available\?"\.$/,
  );
});

test("a listing's pages fit the reply and leave nothing out", () => {
  const all = Array.from({ length: 60 }, (_, index) => ({
    id: `crm:t${index}`,
    signature: "x".repeat(index % 7 ? 100 : 1500),
    effect: "read",
    verdict: "allow",
  }));
  const instructions = [{ server: "crm", text: '"'.repeat(5000) }];
  const listed = [];
  for (let offset = 0; offset !== undefined;) {
    const found = { tools: all.slice(offset), capabilities: [], instructions, page: { offset, total: 60 } };
    const { content, structuredContent } = discoveryReply(found, 4000);
    expect(Math.max(content[0].text.length, JSON.stringify(structuredContent).length)).toBeLessThan(4000);
    listed.push(...structuredContent.tools);
    offset = structuredContent.page.next;
  }
  expect(listed).toEqual(all);
});
