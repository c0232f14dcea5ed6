import { at, listed } from '../../machines/shared/addresses.ts';
import { send } from '../../machines/shared/outbox.ts';
import { all, settingsOf, the } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { isIn, type View } from '../../machines/shared/view.ts';
import { leaseOf } from '../../machines/task/select.ts';
import type { Cause } from '../kernel/record.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Run } from './run.ts';

/** Long enough for the Lead's first request to leave before git competes for the processor. */
const WARM_AFTER_MS = 100;

/** Before there is a board, any task may need a worktree. */
function mayNeedWorktrees(view: View): boolean {
  const tasks = all(view, 'task');
  return tasks.length === 0 || tasks.some(({ context }) => !context.readOnly);
}

/** Prepares the approved teammates' worktrees while the Lead thinks, one after another. */
export function warmWorktrees(run: Run, workspace: Workspace): void {
  const { team, concurrency } = settingsOf(run.view);

  async function warm(): Promise<void> {
    for (let slot = 1; slot <= Math.min(team, concurrency) && mayNeedWorktrees(run.view); slot++) {
      const { tip } = the(run.view, 'merge-queue').context;
      await workspace.warm([slot], tip, settingsOf(run.view).setup);
    }
  }

  const timer = setTimeout(warm, WARM_AFTER_MS);
  run.once('close', () => clearTimeout(timer));
}

/** The leases that have a worktree to lose. */
export function openLeases(view: View) {
  return (['in_progress', 'integrating'] as const)
    .flatMap((state) => all(view, 'task', listed.tasksIn(state)))
    .filter((task) => !task.context.readOnly && !isIn(task, 'in_progress.preparing'))
    .map((task) => leaseOf(task.context));
}

/** Rebuilds the worktrees that are gone since the last owner, and returns the signals that say so. */
export async function restoreWorktrees(
  view: View,
  workspace: Workspace,
  { setup }: Settings,
): Promise<Cause[]> {
  const { tip } = the(view, 'merge-queue').context;

  const reports = all(view, 'task', listed.tagged('restorable'))
    .filter(({ context }) => !context.readOnly)
    .map(async ({ context }) => {
      const { rebuilt } = await workspace.restoreLease(leaseOf(context), tip, setup);
      return rebuilt ? send(at.task(context.id), { type: 'REBUILT' }) : [];
    });
  return (await Promise.all(reports)).flat();
}
