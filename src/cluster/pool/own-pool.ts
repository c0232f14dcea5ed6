import type { Pool } from './pool.ts';
import type { Kind, Results } from './work-requests.ts';
import type { WorkerHost } from './worker-host.ts';

/** A pool whose only worker is this process. Work still reaches the remote, for the next host. */
export function ownPool(workerHost: WorkerHost): Pool {
  return {
    assign: async () => workerHost.name,

    // A slot that was last on another host comes here too, and is rebuilt.
    run: <K extends Kind>(_worker: string, _id: string, job: unknown, signal: AbortSignal) =>
      workerHost.perform(job, signal) as Promise<Results[K]>,

    close: () => workerHost.close(),
  };
}
