import type { GitResult } from '../git/run.ts';
import type { FileContext } from './context.ts';

type Git = FileContext['git'];

const MAX_LISTINGS = 16;

/**
 * What git has said of a checkout's files, for as long as nothing changes them. On a large tree a
 * listing takes as long as the search itself, and searches come many in a row.
 */
export class ListingCache {
  #known = new Map<string, GitResult>();

  clear(): void {
    // A new map, so that a listing that is under way is forgotten too.
    this.#known = new Map();
  }

  around(git: Git): Git {
    return async (args, signal) => {
      if (args[0] !== 'ls-files' && args[0] !== 'check-ignore') return git(args, signal);

      const [known, key] = [this.#known, args.join('\0')];
      const result = known.get(key) ?? (await git(args, signal));

      known.delete(key);
      if (result.code === 0 || result.code === 1) known.set(key, result);
      for (const oldest of [...known.keys()].slice(0, -MAX_LISTINGS)) known.delete(oldest);
      return result;
    };
  }
}
