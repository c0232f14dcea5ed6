import { hostname, userInfo } from 'node:os';
import { RUNTIME } from '../../machines/shared/addresses.ts';
import type { Notice } from '../../machines/shared/events.ts';

function thisUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return String(process.getuid?.());
  }
}

/** The events about one owner's hosts. They wait here until its session can record them. */
export class Notices {
  readonly #waiting: Notice[] = [
    { type: 'run_owned', from: RUNTIME, owner: `${thisUser()}@${hostname()}` },
  ];
  #listener: ((notice: Notice) => void) | undefined;

  add(notice: Notice): void {
    if (this.#listener) this.#listener(notice);
    else this.#waiting.push(notice);
  }

  passTo(listener: (notice: Notice) => void): void {
    this.#listener = listener;
    for (const notice of this.#waiting.splice(0)) listener(notice);
  }
}
