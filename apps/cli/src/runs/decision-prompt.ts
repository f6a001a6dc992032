// Puts a decision to the person at the terminal.
import { type Answer, type Decision, mayBeReads, mayStopAsking, type Preview } from "@reprise/contracts";
import {
  approvableCalls,
  approveAll,
  bodyLines,
  canPreview,
  countApproved,
  type DecisionToReview,
  numberedCallLines,
  numberRanges,
  ownWords,
  pickCalls,
  type Review,
  reviewOf,
  targetLines,
} from "@reprise/review";
import { blankOf } from "@reprise/schema";
import { UsageError } from "@reprise/util/usage-error";
import type { Cli } from "../core/cli.ts";
import { LIKE_THIS, valueOf } from "../input/answers.ts";
import { objectsOf, parseJson } from "../input/data.ts";
import { DismissedError, type LineReader, TYPED_AHEAD_MS } from "../input/prompt.ts";
import { bold, clip, count, cyan, dim, indent, inRows, type Line, sanitize } from "../terminal/text.ts";
import { BRIEFLY, decisionLines } from "../views/decision.ts";
import { drawnRuleLines } from "../views/rules.ts";

const RECAP_CHARS_MAX = 80;
const COLUMNS = 80;
const LATER = "[l]ater";
const WHOLE = { payloads: true };

/** Each is chosen by its letter in brackets, or by the word with that letter. Giving no answer shows the menu again. */
type Menu = Record<string, () => Answer | undefined | Promise<Answer | undefined>>;

function partsOf(entry: string): { before: string; key: string; after: string } {
  const [before = "", key = "", after = ""] = entry.split(/[[\]]/);
  return { before, key, after };
}

function isChosenBy(entry: string, typed: string): boolean {
  const { before, key, after } = partsOf(entry);
  const word = `${before.split(" ").at(-1)}${key}${after.split(/[ ,]/)[0]}`;
  return [key, word, before + key + after].includes(typed);
}

export class DecisionPrompt {
  readonly #cli: Cli;
  readonly #reader: LineReader;
  readonly #subject: DecisionToReview;
  readonly #decision: Decision;
  readonly #previewAgain: () => Promise<Preview | undefined>;
  #review: Review;

  constructor(
    cli: Cli,
    reader: LineReader,
    subject: DecisionToReview,
    previewAgain: () => Promise<Preview | undefined>,
  ) {
    this.#cli = cli;
    this.#reader = reader;
    this.#subject = subject;
    this.#decision = subject.decision;
    this.#previewAgain = previewAgain;
    this.#review = reviewOf(subject);
  }

  /** Only keys that are pressed after this can answer. */
  async show(preview: Preview | undefined, quietMs: number): Promise<void> {
    this.#review = reviewOf(this.#subject, preview);
    const { covered, summary, intent } = this.#review;
    // The top of a long list has scrolled away.
    const recap = covered.length > 0 ? [[intent ? `${clip(intent, RECAP_CHARS_MAX)}: ` : "", summary]] : [];
    this.#cli.stderr.lines(["", ...decisionLines(this.#review, BRIEFLY), "", ...recap]);
    await this.#reader.discardTyped(quietMs);
  }

  /** Throws `DismissedError` if the person leaves it for later, and `UsageError` for invalid input, which is worth another try. */
  answer(): Promise<Answer> {
    switch (this.#decision.kind) {
      case "approval":
        return this.#choose("Send?", () => this.#approvalMenu());
      case "checkpoint":
        return this.#choose("Go on?", {
          "[y]es": () => ({ action: "approve" }),
          "[n]o": () => ({ action: "reject" }),
        });
      case "in_doubt":
        return this.#choose("Look at the server, then:", this.#doubtMenu());
      case "repeat":
        return this.#choose("Repeat it?", {
          "[t]ake the earlier result": () => ({ action: "reuse" }),
          "[s]end again": () => ({ action: "retry" }),
          "[n]either": () => ({ action: "reject" }),
          ...this.#viewMenu(),
        });
      case "question":
        return this.#reply();
    }
  }

  #approvalMenu(): Menu {
    const review = this.#review;
    const yes = (): Answer => ({ action: "approve" });
    const some = countApproved(review) > 1 && { "all e[x]cept some": () => this.#allExcept() };
    const approvals: Menu =
      review.covered.length === 0
        ? { "[y]es": yes, ...some }
        : {
            [`[a]ll ${countApproved(review)}`]: () => approveAll(review),
            ...some,
            [`[y]es to ${ownWords(review)}`]: yes,
          };
    return {
      ...approvals,
      "[n]o": () => ({ action: "reject" }),
      ...this.#viewMenu(),
      ...(canPreview(this.#decision) &&
        review.preview === undefined && { "[p]review": () => this.#preview() }),
      "[e]dit": () => this.#edit(),
      ...(mayStopAsking(this.#decision) && this.#grantMenu()),
    };
  }

  #grantMenu(): Menu {
    return {
      "[g]rant more": () => this.#grant(),
      ...(this.#decision.likeThis && { "[c]alls like this": () => this.#likeThis() }),
      "al[w]ays": () => ({ action: "approve", remember: "always_allow" }),
      ...(mayBeReads(this.#decision) && {
        "[o]nly reads": () => ({ action: "approve", remember: "read_only" }),
      }),
    };
  }

  #doubtMenu(): Menu {
    return {
      "[s]end again": () => ({ action: "retry" }),
      "[d]one already": async () => {
        const { schema } = this.#decision;
        const draft = schema && sanitize(JSON.stringify(blankOf(schema)));
        const typed = await this.#ask(
          `What the call gives the program, as JSON${schema ? "" : " (null)"}:`,
          draft,
        );
        return { action: "resolve", value: parseJson(typed || "null", "That") };
      },
      "[f]ail the run": () => ({ action: "reject" }),
      ...this.#viewMenu(),
    };
  }

  #viewMenu(): Menu {
    const review = this.#review;
    const isWhole = JSON.stringify(bodyLines(review, WHOLE)) === JSON.stringify(bodyLines(review, BRIEFLY));
    return isWhole && review.unasked.length === 0 ? {} : { "[v]iew whole": () => this.#view() };
  }

  /** A menu that is a function is drawn anew each time. */
  async #choose(question: string, entries: Menu | (() => Menu)): Promise<Answer> {
    for (;;) {
      const menu = typeof entries === "function" ? entries() : entries;
      const names = [...Object.keys(menu), LATER];
      const keys = names
        .map(partsOf)
        .map(({ before, key, after }): Line => [`${before}[`, cyan(key), `]${after}`]);
      const rows = inRows([bold(question), ...keys], this.#cli.host.stderr.columns || COLUMNS);
      this.#cli.stderr.lines(rows.slice(0, -1));
      const typed = (await this.#ask(rows.at(-1) ?? "")).toLowerCase();
      const name = names.find((entry) => isChosenBy(entry, typed));
      if (name === LATER) throw new DismissedError();
      const answer = await menu[name ?? ""]?.();
      if (answer) return answer;
    }
  }

  async #view(): Promise<undefined> {
    const { own, following, unasked } = this.#review;
    const calls = [...own, ...following, ...unasked];
    const typed = calls.length > 1 ? await this.#ask(`Which of ${numberRanges(calls)}? (Enter for all)`) : "";
    const chosen = typed === "" ? calls : pickCalls(typed, calls);
    this.#cli.stderr.lines(indent(chosen.flatMap((call) => [...numberedCallLines(call, WHOLE), ""])));
  }

  async #preview(): Promise<undefined> {
    const preview = await this.#previewAgain();
    if (preview) await this.show(preview, TYPED_AHEAD_MS);
  }

  async #allExcept(): Promise<Answer | undefined> {
    const review = this.#review;
    const calls = approvableCalls(review);
    const leftOut = pickCalls(await this.#ask(`Leave out which of ${numberRanges(calls)}?`), calls);
    if (leftOut.length === 0 || leftOut.length === calls.length) return undefined;
    const ids = leftOut.map(({ id }) => id);
    this.#cli.stderr.lines(["These will ask again when they are reached:", ...indent(targetLines(leftOut))]);
    return this.#choose(`Send the other ${count(countApproved(review, ids), "call")}?`, {
      "[y]es": () => approveAll(review, ids),
      "[b]ack": () => this.answer(),
    });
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
      "[h]our only": () => ({ action: "approve", remember: LIKE_THIS.hour }),
      "[f]or good": () => ({ action: "approve", remember: LIKE_THIS.always }),
      "[b]ack": () => this.answer(),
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
