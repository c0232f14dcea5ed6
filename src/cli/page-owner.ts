import {
  continueRun,
  messageOf,
  type ResumeOptions,
  type Run,
  resumeRun,
  type Status,
} from '../index.ts';
import type { Takeover } from '../web/index.ts';
import { follow, type Listeners, type Output } from './follow.ts';
import { plain } from './output/text.ts';
import { SIGNALS } from './signals.ts';

export type Attendance = Listeners & { attended?: boolean };

type Options = Output & { attended: boolean; protocol?: string };

/** The process that serves a page, as the owner of its run: at first, or whenever the page asks. */
export class PageOwner {
  readonly #options: Options;
  readonly #following = new Set<Promise<Status>>();

  constructor(options: Options) {
    this.#options = options;
  }

  follow(begin: (options: Attendance) => Promise<Run>): Promise<Status> {
    const { json, format, attended } = this.#options;
    const following = follow({ json, format }, (listeners) => begin({ ...listeners, attended }));

    this.#following.add(following);
    return following.finally(() => this.#following.delete(following));
  }

  takeoverOf(run: string): Takeover {
    const { protocol } = this.#options;

    /** The page hears once the run is going, or why it is not. The terminal follows the rest. */
    const goOn = (begin: (options: ResumeOptions) => Promise<Run>) =>
      new Promise<void>((resolve, reject) => {
        this.follow(async (options) => {
          const going = await begin({ ...options, run, protocol, ending: 'automatic' });
          resolve();
          return going;
        }).catch((error) => {
          console.error(plain(messageOf(error)));
          reject(error);
        });
      });

    return {
      isOwner: () => this.#following.size > 0,
      resume: (config) => goOn((options) => resumeRun({ ...options, config })),
      continue: (text) => goOn((options) => continueRun({ ...options, text })),
    };
  }

  /** Resolves after a signal, once a run that was going has been saved. */
  async untilInterrupted(): Promise<void> {
    await new Promise((resolve) => {
      for (const signal of SIGNALS) process.once(signal, resolve);
    });
    await Promise.allSettled(this.#following);
  }
}
