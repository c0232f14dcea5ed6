import { diffRun, UsageError } from '../../index.ts';
import { land, pullRequest, withLandFlags, withPullRequestFlags } from '../delivery.ts';
import { paint, plain } from '../output/text.ts';
import { parseFlags, wordsOf } from './arguments.ts';
import { forThisView } from './lines.ts';
import type { SlashCommand } from './slash-command.ts';

function paintDiff(diff: string): string[] {
  return plain(diff.trimEnd())
    .split('\n')
    .map((line) => {
      if (/^(diff |\+\+\+ |--- )/.test(line)) return paint('bold', line);
      if (line.startsWith('@@')) return paint('cyan', line);
      return /^[+-]/.test(line) ? paint(line.startsWith('+') ? 'green' : 'red', line) : line;
    });
}

/** A command of the shell's, with its flags, on this run. */
function delivering(
  declare: Parameters<typeof parseFlags>[0],
  deliver: (options: { run: string }, reword: (text: string) => string) => Promise<boolean>,
  does: string,
): SlashCommand {
  return {
    takes: '[FLAGS]',
    does,
    async run(argument, { session, aside }) {
      const { flags } = parseFlags(declare, wordsOf(argument));
      const run = session.requireRun().run.id;
      await aside(() => deliver({ ...flags, run }, forThisView));
    },
  };
}

/** The commands that show, change or deliver the run's branch. */
export const BRANCH_COMMANDS: Record<string, SlashCommand> = {
  diff: {
    does: "what is merged on the run's branch so far",
    async run(_, { session }) {
      const diff = String(await diffRun({ run: session.requireRun().run.id }));
      if (diff) session.print(paintDiff(diff));
      else session.note('Nothing is merged yet.');
    },
  },
  land: delivering(withLandFlags, land, 'merge that into your branch; --squash makes one commit'),
  pr: delivering(withPullRequestFlags, pullRequest, 'push it, and open or update its pull request'),
  sync: {
    takes: '[--from REV]',
    does: 'merge in what your branch has gained, and tell the Lead',
    run(argument, { session }) {
      const { flags } = parseFlags((parser) => parser.option('--from <rev>'), wordsOf(argument));
      return session.steer((run) => run.sync(flags.from));
    },
  },
  undo: {
    takes: '[TASK]',
    does: "revert a task's merge, through the check; by default, the last",
    run(id, { session, confirm }) {
      const { tasks } = session.requireRun().status;
      const stands = (merged: string) =>
        tasks.some((one) => one.id === merged && one.state === 'completed');
      const task = id || session.transcript.merged.findLast(stands);
      if (!task) throw new UsageError('No task has been merged.');

      const undo = () => session.steer((run) => run.undo(task));
      if (id) return undo();
      confirm(`Undo ${task}?`, 'It is the last task that was merged.', 'Yes, revert it', undo);
    },
  },
};
