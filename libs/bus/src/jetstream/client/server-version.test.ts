import { expect, test } from "vitest";
import { checkCanReplicate } from "./server-version.ts";

test.each(["2.9.10", "2.10.29"])("%s may keep one copy of a stream, but no more", (version) => {
  expect(() => checkCanReplicate(version)).not.toThrow();
  expect(() => checkCanReplicate(version, 3)).toThrow(
    `need nats-server 2.11 or later, and this is ${version}`,
  );
});

test.each(["2.11.0", "2.12.15", "3.0.0-beta.1"])("%s may replicate", (version) => {
  expect(() => checkCanReplicate(version, 3)).not.toThrow();
});
