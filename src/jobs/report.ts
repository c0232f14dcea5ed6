import { viewAtStart } from '../run/location/first-record.ts';
import type { Run } from '../run/run.ts';
import { StoredRun } from '../run/stored-run.ts';
import { statusOf } from '../views/status.ts';
import type { BatchReport } from './batch/report.ts';
import { jobOf, type ReportOptions } from './job.ts';
import type { ReviewReport } from './review/report.ts';

export interface JobReport {
  data: ReviewReport | BatchReport;
  markdown: string;
}

/**
 * The report of a review or a batch, from its journal and with no model call. Other runs have none.
 *
 * @example
 * await run.ended;
 * console.log((await jobReport(run))?.markdown);
 */
export async function jobReport(run: Run | StoredRun): Promise<JobReport | undefined> {
  if ('view' in run && !jobOf(run.view)) return undefined;

  const stored = new StoredRun(run.location);
  const { world, tally } = await stored.read();
  const job = jobOf(world);
  const status = statusOf(world, tally);

  if (job?.kind === 'review') {
    const { reviewReport } = await import('./review/report.ts');
    const { reviewMarkdown } = await import('./review/markdown.ts');
    const data = await reviewReport(job, stored, world, status);
    return { data, markdown: reviewMarkdown(data) };
  }
  if (job?.kind === 'batch') {
    const { batchReport } = await import('./batch/report.ts');
    const { batchMarkdown } = await import('./batch/markdown.ts');
    const data = await batchReport(job, stored, world, status);
    return { data, markdown: batchMarkdown(data) };
  }
  return undefined;
}

/**
 * The format that a review or a batch began with. Other runs have none.
 *
 * @internal
 */
export async function reportFormatOf(run: StoredRun): Promise<ReportOptions['format']> {
  const view = await viewAtStart(run.location);
  const job = view && jobOf(view);
  return job && (job.format ?? 'markdown');
}
