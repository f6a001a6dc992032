import type { Upstream } from "@reprise/upstream";

/** How long a person's connection is kept after its last use began. */
const PERSON_IDLE_MS = 30 * 60_000;

/** One sign-in of one person. */
export interface SignIn {
  readonly person: string;
  readonly id: string;
}

interface Personal {
  readonly signIn: SignIn;
  readonly upstream: Upstream;
  readonly idleTimer: NodeJS.Timeout;
}

/** The connections to one server: the one that lists its tools, and one for each person who signs in as themselves. */
export class ServerUpstreams {
  /** It also makes the calls, unless the entry has `perPerson`. */
  readonly shared: Upstream;
  readonly #open: (person: string) => Upstream;
  readonly #personal = new Map<string, Personal>();
  readonly #retiring = new Map<Upstream, string>();

  constructor(shared: Upstream, open: (person: string) => Upstream) {
    this.shared = shared;
    this.#open = open;
  }

  /** A new sign-in may be to another account, so it inherits no session or cookie. */
  of(signIn: SignIn, run?: string): Upstream {
    const { person, id } = signIn;
    for (const [upstream, retiredId] of this.#retiring)
      if (retiredId === id && run !== undefined && upstream.holdsSessionOf(run)) return upstream;
    const known = this.#personal.get(person);
    if (known?.signIn.id === id) {
      known.idleTimer.refresh();
      return known.upstream;
    }
    this.release(person);
    const upstream = this.#open(person);
    const idleTimer = setTimeout(() => this.release(person), PERSON_IDLE_MS).unref();
    this.#personal.set(person, { signIn, upstream, idleTimer });
    return upstream;
  }

  /** Closes the person's connection, once its calls and its runs' sessions are over. */
  release(person: string): void {
    const known = this.#personal.get(person);
    if (!known) return;
    const { upstream, signIn, idleTimer } = known;
    clearTimeout(idleTimer);
    this.#personal.delete(person);
    this.#retiring.set(upstream, signIn.id);
    const forget = (): boolean => this.#retiring.delete(upstream);
    upstream.retire({ afterSessions: true }).then(forget, forget);
  }

  holdsSessionOf(run: string): boolean {
    return this.#all().some((upstream) => upstream.holdsSessionOf(run));
  }

  async endRun(run: string): Promise<void> {
    await Promise.all(this.#all().map((upstream) => upstream.endRun(run)));
  }

  async retire(when?: { afterSessions: boolean }): Promise<void> {
    await Promise.all(this.#all().map((upstream) => upstream.retire(when)));
  }

  async close(): Promise<void> {
    await Promise.all(this.#all().map((upstream) => upstream.close()));
  }

  #all(): Upstream[] {
    const personal = [...this.#personal.values()].map(({ upstream }) => upstream);
    return [this.shared, ...personal, ...this.#retiring.keys()];
  }
}
