import { LRUCache } from "lru-cache";
import type { Episode } from "../episodes/episode.ts";
import type { Lesson } from "../episodes/lesson.ts";
import { topicOf } from "../text/topic.ts";

const PROGRAMS_MAX = 1000;
const FAILURES_MAX = 1000;

export interface WorkedProgram extends Pick<Episode, "intent">, Pick<Lesson, "usages"> {
  /** Its intent, as it is compared with others. */
  readonly topic: string;
  readonly fingerprint: string | undefined;
  readonly program: NonNullable<Lesson["program"]>;
  /** How much of a job it did. */
  readonly weight: number;
}

/** For each of the latest intents, the program that last worked for it. */
export class WorkedPrograms {
  readonly #byTopic = new LRUCache<string, WorkedProgram>({ max: PROGRAMS_MAX });
  /** By the form of a program that was kept: whether its latest run failed. */
  readonly #hasFailed = new LRUCache<string, boolean>({ max: 2 * PROGRAMS_MAX });
  /** A mend seldom repeats the intent of the run that it continues. */
  readonly #intentsOfFailed = new LRUCache<string, string>({ max: FAILURES_MAX });

  /** The latest first. */
  get all(): WorkedProgram[] {
    return [...this.#byTopic.values()].filter(({ program }) => this.#hasFailed.peek(program.form) === false);
  }

  /** The latest first. */
  get topics(): string[] {
    return [...this.#byTopic.keys()];
  }

  /** Gives the topic under which it kept the program, if it did. */
  learn(
    episode: Episode,
    { program, usages, continues = "", searchedFor = "", isIdle }: Lesson,
  ): string | undefined {
    const stated = episode.intent || this.#intentsOfFailed.get(continues);
    const intent = stated || searchedFor;
    if (!episode.success) this.#intentsOfFailed.set(episode.id, intent);
    if (!program) return undefined;
    if (episode.wasStopped || usages.length === 0) return undefined;
    if (this.#hasFailed.has(program.form)) this.#hasFailed.set(program.form, !episode.success);
    if (!episode.success) return undefined;
    const topic = topicOf(intent);
    if (!program.pieces || topic === "" || !episode.program?.namesTools || episode.tools.length === 0)
      return undefined;
    // One search is followed by the job, but also by looks before it and checks after it.
    const weight = isIdle ? 0 : episode.tools.length;
    if (!stated && (isIdle || weight < (this.#byTopic.peek(topic)?.weight ?? 0))) return undefined;
    const { fingerprint } = episode.program;
    this.#byTopic.set(topic, { intent, topic, fingerprint, usages, program, weight });
    this.#hasFailed.set(program.form, false);
    return topic;
  }
}
