import type { ChatSettings } from "@reprise/config";
import type { ChatMode, ChatRequest } from "@reprise/contracts";

interface Classification {
  readonly mode: ChatMode;
  readonly reason: string;
}

// Only cased letters count, so that a word is also found in a script that has no spaces.
const WORD_CHARACTER = String.raw`[\p{LC}\p{N}_]`;

/** So that "détail", "DETAIL" and a decomposed "détail" are one word. */
function plain(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
}

/** Whole words and phrases. A `*` at the end stands for the rest of a word. */
function patternOf(words: readonly string[]): RegExp | undefined {
  if (words.length === 0) return undefined;
  const choices = words.map((word) => {
    const stem = plain(word).replace(/\*$/, "");
    return RegExp.escape(stem) + (word.endsWith("*") ? `${WORD_CHARACTER}*` : "");
  });
  return new RegExp(`(?<!${WORD_CHARACTER})(?:${choices.join("|")})(?!${WORD_CHARACTER})`, "u");
}

/** Says whether a message gets one stage or three, and why. */
export class Classifier {
  readonly #analysis: RegExp | undefined;
  readonly #tools: RegExp | undefined;

  constructor(private readonly rules: ChatSettings["classifier"]) {
    this.#analysis = patternOf(rules.analysisWords);
    this.#tools = patternOf(rules.toolWords);
  }

  classify({ text, category, mode }: ChatRequest): Classification {
    if (mode) return { mode, reason: `The request asks for ${mode} mode.` };
    const byCategory = category === undefined ? undefined : this.#modeOf(category);
    if (byCategory) return { mode: byCategory, reason: `The category "${category}" is ${byCategory}.` };
    const reason = this.#reasonToReflect(text);
    if (reason) return { mode: "reflexive", reason };
    return { mode: "simple", reason: "The text is short, and has no word of analysis or of tools." };
  }

  #modeOf(category: string): ChatMode | undefined {
    const isNamed = (name: string): boolean => plain(name) === plain(category);
    if (this.rules.reflexiveCategories.some(isNamed)) return "reflexive";
    return this.rules.simpleCategories.some(isNamed) ? "simple" : undefined;
  }

  #reasonToReflect(text: string): string | undefined {
    const { longChars } = this.rules;
    const words = plain(text);
    const analysis = this.#analysis?.exec(words);
    if (analysis) return `"${analysis[0]}" asks for analysis.`;
    const chars = Array.from(text.trim().normalize()).length;
    if (chars > longChars) return `The text has more than ${longChars} characters.`;
    const tools = this.#tools?.exec(words);
    return tools ? `"${tools[0]}" implies tools.` : undefined;
  }
}
