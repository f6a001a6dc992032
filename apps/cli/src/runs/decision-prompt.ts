// Puts a decision to the person at the terminal.
import { type Answer, type Decision, mayBeReads } from "@reprise/contracts";
import { blankOf } from "@reprise/schema";
import { UsageError } from "@reprise/util/usage-error";
import type { Cli } from "../core/cli.ts";
import { LIKE_THIS, valueOf } from "../input/answers.ts";
import { objectsOf, parseJson } from "../input/data.ts";
import { type LineReader, DismissedError } from "../input/prompt.ts";
import { bold, cyan, dim, sanitize, type Line } from "../terminal/text.ts";
import { decisionLines } from "../views/decision.ts";
import { drawnRuleLines } from "../views/rules.ts";

/** Each is chosen by its first letter or its first word. Giving no answer shows the menu again. */
type Menu = Record<string, () => Answer | undefined | Promise<Answer | undefined>>;

export class DecisionPrompt {
  readonly #cli: Cli;
  readonly #reader: LineReader;
  readonly #decision: Decision;

  constructor(cli: Cli, reader: LineReader, decision: Decision) {
    this.#cli = cli;
    this.#reader = reader;
    this.#decision = decision;
  }

  /** Throws `DismissedError` if the person leaves it for later, and `UsageError` for invalid input, which is worth another try. */
  answer(): Promise<Answer> {
    switch (this.#decision.kind) {
      case "approval":
        return this.#choose("Send?", this.#approvalMenu());
      case "checkpoint":
        return this.#choose("Go on?", {
          yes: () => ({ action: "approve" }),
          no: () => ({ action: "reject" }),
        });
      case "in_doubt":
        return this.#choose("Look at the server, then:", this.#doubtMenu());
      case "repeat":
        return this.#choose("Repeat it?", {
          "take the earlier result": () => ({ action: "reuse" }),
          "send again": () => ({ action: "retry" }),
          neither: () => ({ action: "reject" }),
          ...this.#viewMenu(),
        });
      case "question":
        return this.#reply();
    }
  }

  #approvalMenu(): Menu {
    return {
      yes: () => ({ action: "approve" }),
      no: () => ({ action: "reject" }),
      edit: () => this.#edit(),
      "grant more": () => this.#grant(),
      ...(this.#decision.likeThis && { "calls like this": () => this.#likeThis() }),
      always: () => ({ action: "approve", remember: "always_allow" }),
      ...(mayBeReads(this.#decision) && {
        "only reads": () => ({ action: "approve", remember: "read_only" }),
      }),
      ...this.#viewMenu(),
    };
  }

  #doubtMenu(): Menu {
    return {
      "send again": () => ({ action: "retry" }),
      "done already": async () => {
        const { schema } = this.#decision;
        const draft = schema && sanitize(JSON.stringify(blankOf(schema)));
        const typed = await this.#ask(
          `What the call gives the program, as JSON${schema ? "" : " (null)"}:`,
          draft,
        );
        return { action: "resolve", value: parseJson(typed || "null", "That") };
      },
      "fail the run": () => ({ action: "reject" }),
      ...this.#viewMenu(),
    };
  }

  #viewMenu(): Menu {
    const inFull = decisionLines(this.#decision, true);
    const isCut =
      JSON.stringify(inFull.slice(1)) !== JSON.stringify(decisionLines(this.#decision, false).slice(1));
    return isCut ? { "view all": () => void this.#cli.stderr.lines(inFull) } : {};
  }

  async #choose(question: string, menu: Menu): Promise<Answer> {
    const names = [...Object.keys(menu), "later"];
    const keys = names.map((name): Line => [" [", cyan(name.charAt(0)), "]", name.slice(1)]);
    for (;;) {
      const typed = (await this.#ask([bold(question), keys])).toLowerCase();
      const name = names.find((option) => [option.charAt(0), option.split(" ")[0], option].includes(typed));
      if (name === "later") throw new DismissedError();
      const answer = await menu[name ?? ""]?.();
      if (answer) return answer;
    }
  }

  async #edit(): Promise<Answer> {
    const args = [];
    for (const call of this.#decision.calls ?? []) {
      const typed = await this.#ask(bold(call.tool), sanitize(JSON.stringify(call.args)));
      args.push(...objectsOf(parseJson(typed, "That"), "The arguments"));
    }
    return { action: "approve", args };
  }

  #likeThis(): Promise<Answer> {
    this.#cli.stderr.lines(drawnRuleLines(this.#decision.likeThis ?? []));
    return this.#choose("Send, and save this?", {
      "hour only": () => ({ action: "approve", remember: LIKE_THIS.hour }),
      "for good": () => ({ action: "approve", remember: LIKE_THIS.always }),
      back: () => this.answer(),
    });
  }

  async #grant(): Promise<Answer> {
    const typed = await this.#ask("How many more such calls may this run make unasked?");
    if (!/^[1-9]\d*$/.test(typed)) throw new UsageError("Give a whole number, 1 or more.");
    return { action: "approve", grant: Number(typed) };
  }

  async #reply(): Promise<Answer> {
    const { choices = [], schema } = this.#decision;
    const hint = schema?.type === "boolean" ? "yes or no; " : "";
    let typed = "";
    while (typed === "") typed = await this.#ask([bold("Answer"), dim(` (${hint}Ctrl-D for later):`)]);
    const value = valueOf(typed, this.#decision);
    // The menu's numbers count only where they are not themselves choices.
    const isNumbered = /^\d+$/.test(typed) && !choices.includes(value) && Number(typed) - 1 in choices;
    return { action: "answer", value: isNumbered ? choices[Number(typed) - 1] : value };
  }

  #ask(prompt: Line, draft?: string): Promise<string> {
    return this.#reader.ask(`${this.#cli.stderr.render(prompt)} `, draft);
  }
}
