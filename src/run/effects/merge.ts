import { noteOf, settingsOf } from '../../../machines/facts/select.ts';
import { clip } from '../../../machines/vocabulary/text.ts';
import type { CheckReport } from '../../../machines/vocabulary/work.ts';
import { BlockedError } from '../../errors.ts';
import { commitMessage } from './lease.ts';
import { type Handlers, judgeNow, type Performance } from './services.ts';

/** The first check that a model named and that the rules, as they are now, do not let run. */
async function forbiddenCheck(
  tasks: string[],
  performance: Performance,
): Promise<CheckReport | null> {
  for (const task of tasks) {
    const { check: command, byUser } = noteOf(performance.view, 'task', task) ?? {};
    if (!command || byUser) continue;

    const { verdict } = await judgeNow({ tool: 'bash', command }, performance);
    if (verdict !== 'allow') {
      return { command, passed: false, output: "The user's rules no longer let this check run." };
    }
  }
  return null;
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

  async 'merge.check'({ commit, tasks }, performance) {
    const { workspace, view, signal } = performance;
    const { check, setup } = settingsOf(view);

    const forbidden = await forbiddenCheck(tasks ?? [], performance);
    if (forbidden) return { type: 'CHECKED', run: null, failure: forbidden };

    const own = (tasks ?? []).flatMap((task) => noteOf(view, 'task', task)?.check ?? []);
    const commands = [...new Set([...own, ...(check ? [check] : [])])];
    const results =
      commands.length > 0 ? await workspace.check(commit, commands, setup, signal) : [];

    // On a candidate this is the author's doing. On the tip it is nobody's.
    const [first] = results;
    if (tasks === null && first?.cannotRun) {
      throw new BlockedError(
        `The check \`${check}\` cannot run. Resume with a --check or --setup that works.\n${clip(first.output, 4_000)}`,
      );
    }

    const reports = commands.map((command, position) => ({
      command,
      passed: results[position]?.passed ?? false,
      output: results[position]?.output ?? '',
    }));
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
