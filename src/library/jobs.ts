/** The jobs and the delivery of their results. Each is loaded on demand, to keep a run's start quick. */

import type { Parts } from '../run/parts.ts';
import { PARTS } from './parts.ts';

export { SEVERITIES, type Severity } from '../../machines/shared/review.ts';
export type { CleanOptions } from '../delivery/clean.ts';
export type { DeleteOptions, Deletion } from '../delivery/delete.ts';
export type { Diagnosis, DoctorOptions } from '../delivery/doctor/doctor.ts';
export type { Landing, LandOptions } from '../delivery/land.ts';
export type { FeedbackOptions } from '../delivery/pull-request/feedback.ts';
export type { PullRequestOptions, PullRequestResult } from '../delivery/pull-request/open.ts';
export type { RunSummary } from '../delivery/runs.ts';
export type { ExportOptions, ImportOptions } from '../delivery/transfer.ts';
export type { BatchReport } from '../jobs/batch/report.ts';
export type { BatchOptions, BatchTask } from '../jobs/batch/start.ts';
export { type JobReport, jobReport } from '../jobs/report.ts';
export type { Finding } from '../jobs/review/findings.ts';
export type { ReviewReport } from '../jobs/review/report.ts';
export type { ReviewOptions } from '../jobs/review/start.ts';
export type { CleanResult } from '../workspace/clean.ts';
export type { LandResult } from '../workspace/git/land.ts';

function onDemand<Options, Result>(
  load: () => Promise<(options: Options, parts: Parts) => Promise<Result>>,
) {
  return async (
    ...[options]: Partial<Options> extends Options ? [options?: Options] : [options: Options]
  ): Promise<Result> => (await load())((options ?? {}) as Options, PARTS);
}

/**
 * Starts read-only reviewers on a commit or a range of commits.
 *
 * @example
 * const run = await startReview({ range: 'main..HEAD' });
 * await run.ended;
 */
export const startReview = onDemand(
  async () => (await import('../jobs/review/start.ts')).startReview,
);

/**
 * Starts one task a file.
 *
 * @example
 * const run = await startBatch({ each: ['src/*.js'], template: 'Replace var in {file}' });
 */
export const startBatch = onDemand(async () => (await import('../jobs/batch/start.ts')).startBatch);

/**
 * The tasks that `startBatch` would create.
 *
 * @example
 * const tasks = await planBatch({ each: ['src/*.js'], template: 'Replace var in {file}' });
 */
export const planBatch = onDemand(async () => (await import('../jobs/batch/start.ts')).planBatch);

/**
 * All that a run's team changed, as a patch.
 *
 * @example
 * process.stdout.write(await diffRun({ stat: true }));
 */
export const diffRun = onDemand(async () => (await import('../delivery/land.ts')).diffRun);

/**
 * Merges a run's branch into the one that is checked out.
 *
 * @example
 * const { kind } = await landRun({ run: run.id });
 */
export const landRun = onDemand(async () => (await import('../delivery/land.ts')).landRun);

/**
 * Pushes a run's branch, and opens or updates its pull request.
 *
 * @example
 * const result = await openPullRequest({ draft: true });
 */
export const openPullRequest = onDemand(
  async () => (await import('../delivery/pull-request/open.ts')).openPullRequest,
);

/**
 * The unresolved comments and failed checks of a run's pull request, as a message for its Lead.
 *
 * @example
 * const run = await continueRun({ text: await pullRequestFeedback() });
 */
export const pullRequestFeedback = onDemand(
  async () => (await import('../delivery/pull-request/feedback.ts')).pullRequestFeedback,
);

/**
 * Removes a run's worktrees.
 *
 * @example
 * const { removed, kept } = await cleanRun({ dryRun: true });
 */
export const cleanRun = onDemand(async () => (await import('../delivery/clean.ts')).cleanRun);

/**
 * Removes what the repository's set-ups have downloaded.
 *
 * @example
 * const folder = await cleanDownloads();
 */
export const cleanDownloads = onDemand(
  async () => (await import('../delivery/clean.ts')).cleanDownloads,
);

/**
 * The repository's runs, newest first.
 *
 * @example
 * for (const { run, live } of await listRuns()) console.log(run, live);
 */
export const listRuns = onDemand(async () => (await import('../delivery/runs.ts')).listRuns);

/**
 * Writes a run to one file.
 *
 * @example
 * await exportRun({ file: 'night.partitur' });
 */
export const exportRun = onDemand(async () => (await import('../delivery/transfer.ts')).exportRun);

/**
 * Brings an exported run into this clone.
 *
 * @example
 * const { id } = await importRun({ file: 'night.partitur', trust: true });
 * await resumeRun({ run: id });
 */
export const importRun = onDemand(async () => (await import('../delivery/transfer.ts')).importRun);

/**
 * Checks all that a run needs.
 *
 * @example
 * const failures = (await doctor({ check: true })).filter(({ verdict }) => verdict === 'failure');
 */
export const doctor = onDemand(async () => (await import('../delivery/doctor/doctor.ts')).doctor);

/**
 * A whole run on a copy of the sample project. Only the model is scripted.
 *
 * @example
 * const run = await startDemo({ onEvent: ({ type }) => console.log(type) });
 * await run.ended;
 */
export const startDemo = onDemand(async () => (await import('../demo/demo.ts')).startDemo);

/**
 * Joins a pool, to run commands and checks for runs on other hosts.
 *
 * @example
 * const worker = await startWorker({ env: { ...process.env, PARTITUR_POOL: 'builders' } });
 */
export const startWorker = onDemand(async () => (await import('../cluster/worker.ts')).startWorker);

/**
 * The workers of the pool, and whether each answers.
 *
 * @example
 * const silent = (await listWorkers()).filter(({ answers }) => !answers);
 */
export const listWorkers = onDemand(
  async () => (await import('../cluster/workers.ts')).listWorkers,
);

/**
 * Removes runs with their journals, worktrees and refs, wherever they are.
 *
 * @example
 * const kept = (await deleteRuns({ olderThan: '30d' })).filter(({ deleted }) => !deleted);
 */
export const deleteRuns = onDemand(async () => (await import('../delivery/delete.ts')).deleteRuns);
