import type { Semaphore } from 'async-mutex';

/** Waits for a place, or until `signal` aborts. Returns what gives the place back. */
export function acquire(semaphore: Semaphore, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve) => {
    const giveUp = () => resolve(() => {});
    if (signal.aborted) return giveUp();

    signal.addEventListener('abort', giveUp);
    void semaphore.acquire().then(([, release]) => {
      signal.removeEventListener('abort', giveUp);
      if (signal.aborted) release();
      else resolve(release);
    });
  });
}
