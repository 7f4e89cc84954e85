import { checkHealth, fetchModel, type Model, Refusal } from './api.ts';

const pauseMs = 2000;
/** A check that takes this long is reported. It may still succeed, as it does on a slow line. */
const patienceMs = 5000;
const giveUpMs = 30_000;

const problems = {
  stopped: 'The server does not answer. Check that it is still running. This page goes on when it is back.',
  stalled: `The server has not answered for over ${patienceMs / 1000} s. It is overloaded or stuck.`,
};

export const isSameModel = (a: Model, b: Model): boolean =>
  JSON.stringify([a.name, a.file, a.classes]) === JSON.stringify([b.name, b.file, b.classes]);

/** Follows whether the server can detect, and with which model. */
export class Connection {
  /** It is replaced only when the server's answers may have changed. */
  model: Model | undefined;
  /** Why no photo can be sent now. It is empty while all is well. */
  problem = '';
  /** Several servers may take turns behind one address. Each counts as new only once. */
  readonly #instances = new Set<string>();
  #lastCheck = Promise.resolve();

  constructor(readonly onChange: () => void) {}

  /** Checks again and again, while the page can be seen. */
  async watch(): Promise<never> {
    document.addEventListener('visibilitychange', () => document.hidden || this.check());
    for (;;) {
      if (!document.hidden) await this.check();
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }

  /** Resolves once the server has been asked anew. Checks take turns, so that none overwrites a later one. */
  check(): Promise<void> {
    this.#lastCheck = this.#lastCheck.then(() => this.#ask());
    return this.#lastCheck.then(this.onChange);
  }

  async #ask(): Promise<void> {
    const signal = AbortSignal.timeout(giveUpMs);
    const timer = setTimeout(() => {
      this.problem = problems.stalled;
      this.onChange();
    }, patienceMs);
    try {
      const model = await fetchModel(signal);
      const isKnown = this.model && this.#instances.has(model.instance) && isSameModel(model, this.model);
      if (!isKnown) this.model = model;
      this.#instances.add(model.instance);
      await checkHealth(signal);
      this.problem = '';
    } catch (error) {
      if (error instanceof Refusal) this.problem = `The server cannot detect now. ${error.message}`;
      else this.problem = signal.aborted ? problems.stalled : problems.stopped;
    } finally {
      clearTimeout(timer);
    }
  }
}
