import { runOptions } from "@reprise/contracts";
import { expect, test } from "vitest";
import { parseConfig } from "../load/config.ts";
import { defaultTimeZone } from "./time-zone.ts";

test("the configuration's zone is the default", () => {
  expect(defaultTimeZone(parseConfig({ timeZone: "Asia/Kolkata" }))).toBe("Asia/Kolkata");
});

test.each(["Mars/Olympus", "+05:30", "", ":/etc/localtime"])("%j is refused as a zone", (timeZone) => {
  expect(() => parseConfig({ timeZone })).toThrow(/no such time zone/);
  expect(() => runOptions.parse({ timeZone })).toThrow(/no such time zone/);
});
