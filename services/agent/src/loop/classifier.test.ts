import { parseConfig } from "@reprise/config";
import { expect, test } from "vitest";
import { Classifier } from "./classifier.ts";

const classifierWith = (classifier: object) =>
  new Classifier(parseConfig({ chat: { classifier } }).chat.classifier);
const standard = classifierWith({});

test.each([
  ["Why is it slow?", "reflexive"],
  ["please ANALYZE this", "reflexive"],
  ["Décris-le en détail", "reflexive"],
  ["Décris-le en détail".normalize("NFD"), "reflexive"],
  ["decris-le en\n  detail", "reflexive"],
  ["Un plan détaillé", "reflexive"],
  ["Fais l'analyze", "reflexive"],
  ["Évalue ceci", "reflexive"],
  ["Ouvre la base de données", "reflexive"],
  ["Exécute-le", "reflexive"],
  ["Show my profile", "simple"],
  ["Where is brunch?", "simple"],
  ["Un filet", "simple"],
  ["An auditorium", "simple"],
  ["a".repeat(120), "simple"],
  ["a".repeat(121), "reflexive"],
  ["😀".repeat(120), "simple"],
  ["é".normalize("NFD").repeat(120), "simple"],
])("%j is %s", (text, mode) => {
  expect(standard.classify({ text }).mode).toBe(mode);
});

test("the first rule that holds gives the reason", () => {
  const long = "word ".repeat(30);
  expect(standard.classify({ text: `${long} compare the files` }).reason).toBe(
    '"compare" asks for analysis.',
  );
  expect(standard.classify({ text: `${long} the files` }).reason).toBe(
    "The text has more than 120 characters.",
  );
});

test("a category that no rule names leaves it to the text", () => {
  expect(standard.classify({ text: "Hello", category: "poetry" }).mode).toBe("simple");
  expect(standard.classify({ text: "Why?", category: "poetry" }).mode).toBe("reflexive");
});

test("configured lists replace the defaults, and their words are not patterns", () => {
  const own = classifierWith({ analysisWords: ["warum", "分析", "c++"], toolWords: [], longChars: 20 });
  const texts = ["Warum?", "请分析这个", "in C++", "ccc", "why this file", "x".repeat(21)];
  const reflexive = texts.filter((text) => own.classify({ text }).mode === "reflexive");
  expect(reflexive).toEqual(["Warum?", "请分析这个", "in C++", "x".repeat(21)]);
});
