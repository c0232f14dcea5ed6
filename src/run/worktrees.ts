import { at, listed, RUNTIME } from '../../machines/shared/addresses.ts';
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

const REBUILT =
  'Your worktree was lost, and has been rebuilt from the last work that was saved. Recent changes may be missing, so look before you go on.';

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

/** The tasks whose owners have a worktree to lose. */
export function openLeases(view: View) {
  return (['in_progress', 'integrating'] as const)
    .flatMap((state) => all(view, 'task', listed.tasksIn(state)))
    .filter((task) => !task.context.readOnly && !isIn(task, 'in_progress.preparing'))
    .map((task) => ({ lease: leaseOf(task.context), task }));
}

/** Rebuilds the worktrees that are gone since the last owner, and returns the mail that says so. */
export async function restoreWorktrees(
  view: View,
  workspace: Workspace,
  { setup }: Settings,
): Promise<Cause[]> {
  const { tip } = the(view, 'merge-queue').context;

  const letters = openLeases(view).map(async ({ lease, task }) => {
    // Older work must not be submitted in place of what was lost. The task returns to the board.
    if (isIn(task, 'integrating.committing')) return [];

    const { owner } = task.context;
    const { rebuilt } = await workspace.restoreLease(lease, tip, setup);
    // In any other state, all of the work had been saved.
    if (!rebuilt || !owner || !isIn(task, 'in_progress.working')) return [];

    // The interruption drops the rest of the batch, which counts on files that are gone.
    const draft = { type: 'error', from: RUNTIME, task: lease.task, content: REBUILT } as const;
    return send(at.member(owner), { type: 'MAIL', draft, interrupt: true });
  });
  return (await Promise.all(letters)).flat();
}
