import { rankOf } from '../../../machines/shared/review.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { StoredRun } from '../../run/stored-run.ts';
import { EXIT_FINDINGS, exitCodeOf, type Status, type TaskStatus } from '../../views/status.ts';
import type { ReviewJob } from '../job.ts';
import { coverageOfHandout, coverageOfTranscripts } from './coverage.ts';
import { decodeReview, mergeRemarks } from './findings.ts';

export type ReviewReport = Awaited<ReturnType<typeof reviewReport>>;

/** One reviewer's tasks as one. It is completed only if they all are. */
function reviewerOf(name: string, tasks: TaskStatus[], view: View) {
  const open = tasks.filter(({ state }) => state !== 'completed');
  const failed = open.find(({ failure }) => failure !== null);

  const reviews = tasks.flatMap(({ id, state }, part) => {
    const label = tasks.length > 1 ? `Part ${part + 1} of ${tasks.length}: ` : '';
    const result = state === 'completed' ? noteOf(view, 'result', id) : undefined;
    return result === undefined ? [] : { ...decodeReview(result), label };
  });

  return {
    name,
    state: (failed ?? open[0])?.state ?? 'completed',
    parts: { assigned: tasks.length, completed: reviews.length },
    failure: failed?.failure ?? null,
    cost_usd: tasks.reduce<number | null>(
      (sum, { cost_usd }) => (sum === null || cost_usd === null ? null : sum + cost_usd),
      0,
    ),
    report: reviews.map(({ label, report }) => label + report).join('\n\n') || null,
    remarks: reviews.flatMap(({ remarks }) => remarks.map((one) => ({ ...one, reviewer: name }))),
  };
}

export async function reviewReport(job: ReviewJob, run: StoredRun, view: View, status: Status) {
  const { base, head, failOn, handout } = job;
  const byId = new Map(status.tasks.map((task) => [task.id, task]));

  const coverage = handout
    ? coverageOfHandout(handout, (id) => byId.get(id)?.state === 'completed')
    : await coverageOfTranscripts(job, run);
  const team = handout?.reviewers ?? status.tasks.map(({ id }) => ({ name: id, tasks: [id] }));
  const reviewers = team.map(({ name, tasks }) =>
    reviewerOf(
      name,
      tasks.flatMap((id) => byId.get(id) ?? []),
      view,
    ),
  );
  const findings = mergeRemarks(reviewers.flatMap(({ remarks }) => remarks));

  const allHandedIn = reviewers.every(({ state }) => state === 'completed');
  const complete = allHandedIn && coverage.unread.length === 0;
  const fails =
    failOn !== 'never' && findings.some(({ severity }) => rankOf(severity) <= rankOf(failOn));
  const verdict = fails ? EXIT_FINDINGS : 0;

  return {
    kind: 'review' as const,
    version: 1,
    run: status.run,
    base,
    head,
    complete,
    paused: status.pause?.message ?? null,
    exit_code: complete ? verdict : (!allHandedIn && exitCodeOf(status)) || 1,
    cost_usd: status.cost_usd,
    findings,
    ...coverage,
    reviewers: reviewers.map(({ remarks: _, ...reviewer }) => reviewer),
  };
}
