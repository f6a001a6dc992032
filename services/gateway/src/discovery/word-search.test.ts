import { expect, test } from "vitest";
import { searchByWords } from "./word-search.ts";

test.each([
  ["the weather", ["get_weather", "the news"]],
  ["天气怎么样", ["查询天气"]],
  ["Größe", ["größe"]],
  ["(.*", []],
])("a search for %s finds %j", (query, found) => {
  const names = ["the news", "get_weather", "查询天气", "größe"];
  const results = searchByWords(query, names, (name) => ({
    name: name.includes(" ") ? "" : name,
    text: name,
  }));
  expect(results.map(({ item }) => item)).toEqual(found);
});
