import { brokenFilesOf, needsRecheck } from '../../../machines/merge-queue/done-files.ts';
import { USER } from '../../../machines/shared/addresses.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import { frozenOf } from '../../run/frozen.ts';
import type { StoredRun } from '../../run/stored-run.ts';
import { exitCodeOf, type Status } from '../../views/status.ts';
import type { BatchJob } from '../job.ts';
import { editsBetween, flaggedAmong } from './edits.ts';
import { whyBroken } from './retry.ts';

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

function filesOf(job: BatchJob, view: View, { tasks }: Status, tries: Map<unknown, number>) {
  const fileOf = new Map(job.files.map(({ task, file }) => [task, file]));
  const broken = new Map(brokenFilesOf(view).map((one) => [one.file, whyBroken(one)]));

  const own = tasks.map(({ id, state, cost_usd, failure, saved_work }) => ({
    file: fileOf.get(id) ?? id,
    task: id as string | null,
    state,
    tries: tries.get(id) ?? 0,
    cost_usd,
    failure,
    reason: state === 'unchanged' ? (noteOf(view, 'result', id) ?? null) : null,
    saved_work,
  }));
  const earlier = (job.done ?? [])
    .filter(({ file }) => broken.has(file))
    .map(({ file }) => ({
      file,
      task: null,
      tries: 0,
      cost_usd: 0,
      reason: null,
      saved_work: null,
    }));

  return [...own, ...earlier].map((row) =>
    'state' in row && !broken.has(row.file)
      ? row
      : { ...row, state: 'broken' as const, failure: broken.get(row.file) ?? null },
  );
}

export async function batchReport(job: BatchJob, run: StoredRun, view: View, status: Status) {
  const { unsaved, origin } = frozenOf(view).beginning;
  const [{ tries, denials }, edits] = await Promise.all([
    triesAndDenials(run),
    editsBetween(run.location.repository, unsaved ?? origin, status.tip),
  ]);
  const fileOf = new Map([...(job.done ?? []), ...job.files].map(({ task, file }) => [task, file]));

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
    flakes: status.flakes,
    task_check: job.taskCheck,
    /** Whether the done files have been checked together on the branch as it stands. */
    rechecked: !needsRecheck(view),
    cost_usd: status.cost_usd,
    files: filesOf(job, view, status, tries),
    outside: edits.flatMap(({ file, task, commit }) => {
      const own = fileOf.get(task);
      return own === undefined || own === file ? [] : { file, by: own, commit };
    }),
    flagged: flaggedAmong(edits),
    denials: denials.map(({ task, ...denial }) => ({
      file: fileOf.get(task ?? '') ?? null,
      ...denial,
    })),
  };
}
