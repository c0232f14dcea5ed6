import { USER } from '../../../machines/shared/addresses.ts';
import { headline } from '../../../machines/shared/text.ts';
import type { Beginning } from '../../run/beginning.ts';
import type { StoredRun } from '../../run/stored-run.ts';
import { exitCodeOf, type Status } from '../../views/status.ts';
import type { BatchJob } from '../job.ts';
import { dollars, grid, inline, listSection } from '../markdown.ts';
import { flaggedEdits } from './flags.ts';

export type BatchReport = Awaited<ReturnType<typeof batchReport>>;

interface Denial {
  task: string | undefined;
  operation: string;
  reason: string;
}

async function triesAndDenials(run: StoredRun) {
  const tries = new Map<string | undefined, number>();
  const requests = new Map<string, string>();
  const denials: Denial[] = [];

  for await (const events of run.events()) {
    for (const event of events) {
      const { task } = event;

      if (event.type === 'task_submitted') {
        tries.set(task, (tries.get(task) ?? 0) + 1);
      } else if (event.type === 'call_denied') {
        denials.push({ task, operation: event.summary || event.tool, reason: event.reason });
      } else if (event.type === 'approval_requested' && event.kind === 'permission') {
        requests.set(event.approval, event.operation);
      } else if (event.type === 'approval_decided' && event.decision === 'denied') {
        const reason = event.by === USER ? 'You denied it.' : 'No rule allows it.';
        denials.push({ task, operation: requests.get(event.approval) ?? event.kind, reason });
      }
    }
  }
  return { tries, denials };
}

export async function batchReport(
  job: BatchJob,
  run: StoredRun,
  beginning: Beginning,
  status: Status,
) {
  const [{ tries, denials }, flagged] = await Promise.all([
    triesAndDenials(run),
    flaggedEdits(run.location.repository, beginning.unsaved ?? beginning.origin, status.tip),
  ]);
  const fileOf = new Map(job.files.map(({ task, file }) => [task, file]));

  return {
    kind: 'batch' as const,
    version: 1,
    run: status.run,
    outcome: status.outcome,
    paused: status.pause?.message ?? null,
    exit_code: exitCodeOf(status),
    branch: status.branch,
    check: status.check,
    check_result: status.check_result,
    inherited: status.inherited,
    review: status.review,
    unchecked: status.unchecked.map((id) => fileOf.get(id) ?? id),
    task_check: job.taskCheck,
    cost_usd: status.cost_usd,
    files: status.tasks.map(({ id, state, cost_usd, failure, saved_work }) => ({
      file: fileOf.get(id) ?? id,
      task: id,
      state,
      tries: tries.get(id) ?? 0,
      cost_usd,
      failure,
      saved_work,
    })),
    flagged,
    denials: denials.map(({ task, ...denial }) => ({
      file: fileOf.get(task ?? '') ?? null,
      ...denial,
    })),
  };
}

function checkLine({ check, check_result, task_check }: BatchReport): string {
  if (check === null) {
    return task_check
      ? "Only each file's own check ran."
      : 'No check ran, so the result is unverified.';
  }

  const verdict = { green: 'passed', red: '**failed**', unknown: 'has not run', 'no check': '' };
  return `The check ${verdict[check_result]} on it: ${inline(check)}`;
}

function nextStep({ outcome, paused, files, run, check_result, inherited }: BatchReport): string {
  if (paused) return `Paused: ${inline(paused)}`;
  if (!outcome) return 'The batch is not finished. `partitur resume` goes on.';

  const land = check_result === 'red' && !inherited ? 'land --no-check' : 'land';
  const steps = [
    files.some(({ state }) => state === 'completed') &&
      `\`partitur diff\` shows the change, and \`partitur ${land}\` merges it.`,
    files.some(({ state }) => state !== 'completed') &&
      `\`partitur batch --retry ${run}\` tries the other files again.`,
  ];
  return steps.filter(Boolean).join(' ');
}

export function batchMarkdown(batch: BatchReport): string {
  const { run, files, branch, flagged, denials, cost_usd } = batch;
  const done = files.filter(({ state }) => state === 'completed').length;

  const rows = files.map(({ file, state, tries, cost_usd, failure }) => [
    file,
    state,
    String(tries),
    dollars(cost_usd),
    headline(failure ?? '', 200),
  ]);

  return [
    `# Batch ${run}`,
    `${done} of ${files.length} files are done on \`${branch}\`, for ${dollars(cost_usd)}. ${checkLine(batch)}`,
    grid([['File', 'State', 'Tries', 'Cost', 'Failure'], ...rows]),
    ...listSection('Merged unchecked, since the check was already failing', batch.unchecked),
    ...listSection(
      'The review',
      batch.review
        ? [`${batch.review.verdict}. ${batch.review.report}`, ...batch.review.objections]
        : [],
    ),
    ...listSection(
      'Edits that could weaken the checks',
      flagged.map(
        ({ file, kind, commit, subject }) =>
          `${file} (${kind}), in ${commit.slice(0, 8)} ${subject}`,
      ),
    ),
    ...listSection(
      'Denied',
      denials.map(
        ({ file, operation, reason }) =>
          `${file ?? 'No file'}: ${headline(operation, 300)} (${reason})`,
      ),
    ),
    nextStep(batch),
  ].join('\n\n');
}
