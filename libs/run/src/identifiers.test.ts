import { expect, test } from "vitest";
import { argumentsOf, foldersAbove, isAbout, subjectOf } from "./identifiers.ts";

const follows = (read, write) => isAbout(argumentsOf(write), subjectOf(argumentsOf(read)));

test.each([
  [
    { path: "a.md", head: 10, encoding: "utf8" },
    { path: "./a.md", content: "" },
  ],
  [{ paths: ["a", "b"] }, { path: "b" }],
  [{ path: "a" }, { source: "a", destination: "b" }],
  [{ issueID: 7 }, { record: { id: "7" } }],
  [
    { project_id: 1, id: 2 },
    { id: 2, title: "" },
  ],
  [
    { owner: "o", repo: "r", path: "a" },
    { owner: "o", repo: "r", files: [{ path: "a" }] },
  ],
  [
    { channel: "general", limit: 5 },
    { channel: "general", text: "hi" },
  ],
  [{ id: JSON.rawJSON("1152921504606847123") }, { id: JSON.rawJSON("1152921504606847123") }],
  [{ issueId: 42 }, { issueId: 42, body: "" }],
  [{ Id: 42 }, { pageId: 42 }],
  [{ names: ["A"] }, { entityNames: ["A"] }],
  [{ userIDs: [1] }, { user_id: 1 }],
  [{ ticket: 42 }, { ticket: 42 }],
  [
    { id: 7, name: "old" },
    { id: 7, name: "new" },
  ],
  [{ path: "docs/b.md" }, { path: "/srv/docs/b.md" }],
])("a read of %j is about what %j writes", (read, write) => {
  expect(follows(read, write)).toBe(true);
});

test.each([
  [{}, { path: "a" }],
  [
    { path: "a", encoding: "utf8" },
    { path: "b", encoding: "utf8" },
  ],
  [{ path: "a" }, { path: "log", content: "a" }],
  [
    { project_id: 1, id: 2 },
    { project_id: 1, id: 3 },
  ],
  [
    { owner: "o", repo: "r", issue_number: 4 },
    { owner: "o", repo: "r", path: "a" },
  ],
  [
    { team: "t", channel: "a" },
    { team: "t", channel: "b" },
  ],
  [{ limit: 5 }, { limit: 5 }],
  [{ path: "b.md" }, { path: "/srv/ab.md" }],
])("a read of %j is not about what %j writes", (read, write) => {
  expect(follows(read, write)).toBe(false);
});

test("a write to a file is a write to the folders above it", () => {
  expect(foldersAbove(argumentsOf({ path: "/srv/app/a.md", text: "/etc/b" }))).toEqual([
    "/srv",
    "/srv/app",
    "/srv/app/a.md",
  ]);
});
