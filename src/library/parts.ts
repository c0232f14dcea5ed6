import { clusterSettings } from '../cluster/settings.ts';
import type { Job } from '../jobs/job.ts';
import { cleanUpReview } from '../jobs/review/clean-up.ts';
import { handInReview } from '../jobs/review/hand-in.ts';
import type { Parts } from '../run/parts.ts';
import { wantsTraces } from '../tracing/wanted.ts';

export const PARTS: Parts = {
  async openCluster(repository, env) {
    const settings = clusterSettings(env);
    return settings && (await import('../cluster/cluster.ts')).openCluster(repository, settings);
  },

  toolsOf(stored, read) {
    const job = stored as Job | undefined;
    return job?.kind === 'review' ? [handInReview(job, read)] : [];
  },

  async observerOf(run, env, warn) {
    if (!wantsTraces(env)) return undefined;
    return (await import('../tracing/observer.ts')).traceRun(run, env, warn);
  },

  async cleanUp(stored, run) {
    const job = stored as Job | undefined;
    // A failure here must not cost the report. `partitur clean` says what is in the way.
    if (job?.kind === 'review') await cleanUpReview(job, run).catch(() => {});
  },
};
