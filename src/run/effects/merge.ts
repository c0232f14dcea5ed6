import { standingAt } from '../../../machines/merge-queue/select.ts';
import { tipVerdict } from '../../../machines/run/facts.ts';
import { noteOf, runIs, settingsOf, the } from '../../../machines/shared/select.ts';
import { blockedBy } from '../../workspace/set-up-failure.ts';
import {
  type CheckOptions,
  type CheckResult,
  HostsRefusedError,
} from '../../workspace/workspace.ts';
import { checkCommit, checkOfBase } from '../checks/check-commit.ts';
import type { Checker } from '../checks/checker.ts';
import { brokenAt } from '../checks/done-files.ts';
import { commitMessage } from '../commit-message.ts';
import { catchUpEffects } from './catch-up.ts';
import { type EffectContext, type Handlers, judgeNow } from './context.ts';
import { askingForHosts } from './hosts.ts';

async function checkResults(
  commit: string,
  commands: string[],
  options: CheckOptions,
  context: EffectContext,
): Promise<CheckResult[]> {
  const { workspace, view, signal } = context;
  const check = () => workspace.check(commit, commands, settingsOf(view).setup, signal, options);

  return askingForHosts(context, check).catch((error) => {
    if (!(error instanceof HostsRefusedError) || signal.aborted) throw error;

    const output = `The user did not let the set-up reach ${error.hosts.join(' or ')}.\n${error.message}`;
    return commands.map(() => ({ passed: false, cannotRun: true, output }));
  });
}

function checkerOf(context: EffectContext): Checker {
  const { branch, view } = context;
  return {
    repository: branch.repository,
    view,
    check: (...request) => checkResults(...request, context),
  };
}

export const mergeEffects: Handlers<'branch.create' | `merge.${string}`> = {
  ...catchUpEffects,

  async 'branch.create'({ base }, { branch }) {
    await branch.create(base);
    return { type: 'PREPARED' };
  },

  async 'merge.build'({ tip, submissions }, { branch, view, workspace }) {
    const described = submissions.map((one) => ({
      ...one,
      message: workspace.mask(commitMessage(view, one.task)),
      parent: noteOf(view, 'incoming', one.task)?.parent,
    }));
    return { type: 'MERGED', ...(await branch.merge(tip, described)) };
  },

  async 'merge.judge'({ commands }, context) {
    for (const command of commands) {
      const { verdict } = await judgeNow({ tool: 'bash', command }, context);
      if (verdict !== 'allow') return { type: 'CHECKS_JUDGED', forbidden: command };
    }
    return { type: 'CHECKS_JUDGED', forbidden: null };
  },

  async 'merge.check'(effect, context) {
    const { view } = context;
    const isFirst = effect.tasks === null && tipVerdict(view) === 'unknown';
    const checker = checkerOf(context);
    const { incoming } = the(view, 'merge-queue').context;
    const checked = await checkCommit(checker, { ...effect, incoming });

    // With a new check or set-up, nobody knows yet how the base fares.
    const isUnknown = effect.tasks === null && !standingAt(view, 'base');
    const base = incoming?.base ?? (isUnknown ? the(view, 'run').context.base : undefined);
    if (base && (incoming || base !== effect.commit))
      checked.base = await checkOfBase(checker, effect, checked, base);

    // On a later commit this is the team's doing. Here it is nobody's, but a stop still ends the run.
    const { run } = checked;
    if (isFirst && run?.cannotRun && !runIs(view, 'closing'))
      throw blockedBy({ ...run, cannotRun: true });
    return checked;
  },

  async 'merge.recheck'({ commit }, context) {
    const { broken, flakes } = await brokenAt(checkerOf(context), commit);
    if (flakes.length > 0) await context.tell(flakes);
    return { type: 'RECHECKED', broken };
  },

  async 'merge.land'({ old, next }, context) {
    await context.branch.land(old, next);
    const { incoming } = the(context.view, 'merge-queue').context;
    if (incoming) await context.renewRules(incoming.origin, context);
    return { type: 'REF_MOVED' };
  },
};
