import { CACHE_LIFETIME_MS } from '../../../../machines/shared/model.ts';
import { unlessAborted } from '../../unless-aborted.ts';

const LONGEST_HOLD_MS = 3_000;

interface Prefix {
  /** Until then the cache is taken to hold it. */
  warmUntil: number;
  /** Set while a first call is on its way. */
  opening?: Promise<void>;
}

/** Says whether the response began. */
export type Report = (began: boolean) => void;

/**
 * A cache entry can be read only once the response that writes it has begun. So the first call
 * with a prefix goes alone, and the others follow when it can save them the write.
 */
export class CacheWarming {
  readonly #models = new Map<string, Map<string, Prefix>>();

  /** Resolves when the call may go, or at once when its signal aborts. */
  async wait(model: string, prefixJson: string, signal: AbortSignal): Promise<Report> {
    const prefix = this.#find(model, prefixJson);
    const note: Report = (began) => {
      if (began) prefix.warmUntil = performance.now() + CACHE_LIFETIME_MS['5m'];
    };

    if (prefix.opening) await unlessAborted(prefix.opening, signal).catch(() => {});
    else if (performance.now() >= prefix.warmUntil) return goFirst(prefix, note);
    return note;
  }

  #find(model: string, prefixJson: string): Prefix {
    const prefixes = this.#models.get(model) ?? new Map<string, Prefix>();
    const prefix = prefixes.get(prefixJson) ?? { warmUntil: 0 };
    this.#models.set(model, prefixes.set(prefixJson, prefix));
    return prefix;
  }
}

function goFirst(prefix: Prefix, note: Report): Report {
  let release = () => {};
  const opening = new Promise<void>((resolve) => {
    release = resolve;
  });
  prefix.opening = opening;

  const report: Report = (began) => {
    note(began);
    clearTimeout(timer);
    if (prefix.opening === opening) prefix.opening = undefined;
    release();
  };
  // An endpoint this slow to begin should not hold the team up a second time.
  const timer = setTimeout(report, LONGEST_HOLD_MS, true);
  return report;
}
