import { rankOf } from '../../../machines/shared/review.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { StoredRun } from '../../run/stored-run.ts';
import { EXIT_FINDINGS, exitCodeOf, type Status } from '../../views/status.ts';
import { changedFiles } from '../../workspace/git/repository.ts';
import type { ReviewJob } from '../job.ts';
import { dollars, fenced, grid, inline, listSection } from '../markdown.ts';
import { filesRead } from './coverage.ts';
import { decodeReview, type Finding, mergeRemarks } from './findings.ts';

export type ReviewReport = Awaited<ReturnType<typeof reviewReport>>;

export async function reviewReport(job: ReviewJob, run: StoredRun, view: View, status: Status) {
  const { base, head, failOn } = job;
  const [changed, read] = await Promise.all([
    changedFiles(run.location.repository, base, head),
    filesRead(run.commits()),
  ]);

  const reviews = status.tasks.map((task) => {
    const result = task.state === 'completed' ? noteOf(view, 'result', task.id) : undefined;
    return { task, review: result === undefined ? undefined : decodeReview(result) };
  });
  const findings = mergeRemarks(
    reviews.flatMap(({ task, review }) =>
      (review?.remarks ?? []).map((remark) => ({ ...remark, reviewer: task.id })),
    ),
  );

  const complete = reviews.every(({ review }) => review);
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
    exit_code: complete ? verdict : exitCodeOf(status),
    cost_usd: status.cost_usd,
    findings,
    unread: changed.filter((file) => !read.has(file)),
    reviewers: reviews.map(({ task: { id, state, failure, cost_usd }, review }) => ({
      name: id,
      state,
      failure,
      cost_usd,
      report: review?.report ?? null,
    })),
  };
}

function verdictOf({ complete, findings, reviewers, unread }: ReviewReport): string {
  const found = `${findings.length} ${findings.length === 1 ? 'finding' : 'findings'}`;
  const gap = unread.length > 0 ? ` Changed files that nobody read: ${unread.length}.` : '';
  if (complete) return `${found}.${gap}`;

  const missing = reviewers.filter(({ report }) => report === null).map(({ name }) => name);
  return `**Incomplete**: no review from ${missing.join(', ')}.${findings.length > 0 ? ` ${found} so far.` : ''}${gap}`;
}

function findingParts({ file, line, side, severity, title, evidence, remarks }: Finding): string[] {
  const said = remarks.map((remark) => {
    const own = remark.title === title ? '' : `${inline(remark.title)}: `;
    return `- **${remark.reviewer}** (${remark.severity}): ${own}${inline(remark.explanation)}`;
  });

  return [
    `### ${severity}: ${inline(title)}`,
    `In ${inline(file)}:${line}${side === 'base' ? ', which the change removes' : ''}`,
    fenced(evidence),
    said.join('\n'),
  ];
}

export function reviewMarkdown(review: ReviewReport): string {
  const { base, head, paused, findings, unread, reviewers } = review;
  const rows = reviewers.map(({ name, state, cost_usd, failure }) => [
    name,
    state,
    dollars(cost_usd),
    failure ?? '',
  ]);

  return [
    `# Review of ${base.slice(0, 8)}..${head.slice(0, 8)}`,
    verdictOf(review),
    ...(paused ? [`Paused: ${inline(paused)}`] : []),
    ...(findings.length > 0 ? ['## Findings', ...findings.flatMap(findingParts)] : []),
    ...listSection('Changed files that nobody read', unread),
    '## Reviewers',
    grid([['Reviewer', 'State', 'Cost', 'Failure'], ...rows]),
    ...reviewers.flatMap(({ name, report }) =>
      report ? [`### Report of ${name}`, fenced(report)] : [],
    ),
  ].join('\n\n');
}
