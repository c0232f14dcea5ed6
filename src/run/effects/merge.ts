import { noteOf, runIs, settingsOf } from '../../../machines/shared/select.ts';
import { blockedBy } from '../../workspace/set-up-failure.ts';
import { type CheckResult, HostsRefusedError } from '../../workspace/workspace.ts';
import { type EffectContext, type Handlers, judgeNow } from './context.ts';
import { askingForHosts } from './hosts.ts';
import { commitMessage } from './lease.ts';

async function checkResults(
  commit: string,
  commands: string[],
  context: EffectContext,
): Promise<CheckResult[]> {
  const { workspace, view, signal } = context;
  const check = () => workspace.check(commit, commands, settingsOf(view).setup, signal);

  return askingForHosts(context, check).catch((error) => {
    if (!(error instanceof HostsRefusedError) || signal.aborted) throw error;

    const output = `The user did not let the set-up reach ${error.hosts.join(' or ')}.\n${error.message}`;
    return commands.map(() => ({ passed: false, cannotRun: true, output }));
  });
}

export const mergeEffects: Handlers<'branch.create' | `merge.${string}`> = {
  async 'branch.create'({ base }, { branch }) {
    await branch.create(base);
    return { type: 'PREPARED' };
  },

  async 'merge.build'({ tip, submissions }, { branch, view }) {
    const described = submissions.map((one) => ({
      ...one,
      message: commitMessage(view, one.task),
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

  async 'merge.check'({ commit, tasks }, context) {
    const { view } = context;
    const { check } = settingsOf(view);

    const own = (tasks ?? []).flatMap((task) => noteOf(view, 'task', task)?.check ?? []);
    const commands = [...new Set([...own, ...(check ? [check] : [])])];
    const results = commands.length > 0 ? await checkResults(commit, commands, context) : [];

    // On a candidate this is the author's doing. On the tip it is nobody's, but a stop still ends the run.
    const [first] = results;
    if (tasks === null && first?.cannotRun && !runIs(view, 'closing')) throw blockedBy(first);

    const reports = commands.map((command, position) => {
      const { passed = false, output = '', advice } = results[position] ?? {};
      return { command, passed, output, ...(tasks === null && advice && { advice }) };
    });
    return {
      type: 'CHECKED',
      run: reports.find(({ command }) => command === check) ?? null,
      failure: reports.find(({ command, passed }) => !passed && own.includes(command)) ?? null,
    };
  },

  async 'merge.land'({ old, next }, { branch }) {
    await branch.land(old, next);
    return { type: 'REF_MOVED' };
  },
};
