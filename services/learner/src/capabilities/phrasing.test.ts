import { expect, test } from "vitest";
import { bindArguments } from "./phrasing.ts";

const known = (intent, values = {}) => ({
  intent,
  parameters: Object.entries(values).map(([name, value]) => ({ name, type: typeof value, default: value })),
});

const HISTORIES = {
  employee: [1, 2, 3].map((id) => known(`name of employee ${id}`, { id })),
  oldest: [known("find the oldest employee")],
  weather: ["Paris", "Rome"].map((city) => known(`weather in ${city}`, { city, unit: "C" })),
  located: [
    known("weather in Paris", { city: "Paris", lat: 49 }),
    known("weather in Rome", { city: "Rome", lat: 42 }),
  ],
  active: [known("count the active employees")],
  fixed: [known("read note 7", { id: 7 })],
  unsaid: [1, 2].map((id) => known("look an employee up", { id })),
  dated: [known("sales of yesterday", { day: "2026-01-05" })],
  secret: [{ intent: "check the balance", parameters: [{ name: "token", type: "string" }] }],
};

test.each([
  ["employee", "name of employee 2", {}, { id: 2 }],
  ["employee", "name of employee 9007199254740993", {}, { id: JSON.rawJSON("9007199254740993") }],
  ["employee", "What is the name of employee 40?", {}, { id: 40 }],
  ["employee", "name of an employee", { id: 9 }, { id: 9 }],
  ["employee", "name of employee 8", { id: 9 }, undefined],
  ["employee", "name of employee Ana", {}, undefined],
  ["employee", "name of employee 007", {}, undefined],
  ["employee", "salary of employee 2", {}, undefined],
  ["employee", "name of an employee", {}, undefined],
  ["oldest", "Please show me the oldest employee.", {}, {}],
  ["oldest", "find the youngest employee", {}, undefined],
  ["oldest", "find the oldest active employee", {}, undefined],
  ["active", "Count all active employee", {}, {}],
  ["active", "count the activated employees", {}, undefined],
  ["active", "count the active US employees", {}, undefined],
  ["active", "count the active A employees", {}, undefined],
  ["weather", "weather in Oslo", {}, { city: "Oslo", unit: "C" }],
  ["weather", 'weather in "New York"', {}, { city: "New York", unit: "C" }],
  ["weather", "weather in general", {}, undefined],
  ["located", "weather in Rome", {}, { city: "Rome", lat: 42 }],
  ["located", "weather in Oslo", {}, "lat"],
  ["fixed", "read note 7", {}, { id: 7 }],
  ["fixed", "read note 8", {}, undefined],
  ["unsaid", "look an employee up", {}, "id"],
  ["dated", "sales of yesterday", {}, "day"],
  ["secret", "check the balance", {}, "token"],
  ["secret", "check the balance", { token: "t" }, { token: "t" }],
])("after %s, %j with %j gives %j", (history, intent, given, expected) => {
  const phrasings = HISTORIES[history];
  const binding = bindArguments(intent, phrasings[0].parameters, phrasings, given);
  if (typeof expected === "string") expect(binding.reason).toContain(`"${expected}"`);
  else expect(binding).toEqual(expected && { kind: "certain", args: expected });
});
