import type { Kind, Results } from './jobs.ts';
import type { Pool } from './pool.ts';
import type { Workshop } from './workshop.ts';

/** A pool whose only worker is this process. Work still reaches the remote, for the next host. */
export function ownPool(workshop: Workshop): Pool {
  return {
    assign: async () => workshop.name,

    // A slot that was last on another host comes here too, and is rebuilt.
    run: <K extends Kind>(_worker: string, _id: string, job: unknown, signal: AbortSignal) =>
      workshop.perform(job, signal) as Promise<Results[K]>,

    close: () => workshop.close(),
  };
}
