import { isDone, listOf, UsageError } from '../../index.ts';
import { withSettingFlags } from '../flags.ts';
import { costLine } from '../output/report.ts';
import { money, paint, table } from '../output/text.ts';
import { firstWord, parseFlags, wordsOf } from './arguments.ts';
import { cell, forThisView, hang, labelled } from './lines.ts';
import { isBusy, memberRows, taskRows } from './panel.ts';
import { BRANCH_COMMANDS } from './slash-branch.ts';
import type { Context, SlashCommand } from './slash-command.ts';

/** A failing check usually ends with what matters. */
const CHECK_LINES = 20;

function parseSettings(words: string[]) {
  return parseFlags((parser) => withSettingFlags(parser).argument('[run]'), words);
}

function setting(flag: string, takes: string, does: string): SlashCommand {
  return {
    takes,
    does,
    async run(value, { session }) {
      await session.configure(parseSettings([`--${flag}=${value}`]).flags);
      session.note(`Set ${flag}: ${value}`);
    },
  };
}

function decision(command: 'approve' | 'deny', does: string): SlashCommand {
  return {
    takes: 'ID [TEXT]',
    does,
    run(argument, { session }) {
      const [id, feedback] = firstWord(argument);
      return session.act({ command, id, feedback: feedback || undefined });
    },
  };
}

function indented(row: string): string {
  return `  ${row}`;
}

const KEYS: [string, string][] = [
  ['@NAME TEXT', 'write to a teammate; anything else goes to the Lead'],
  ['@PATH', 'attach a file, committed or not'],
  ['↓ Enter', 'answer a prompt; Shift-Tab does so while you have a draft'],
  ['Esc', 'interrupt the Lead; the team works on'],
  ['Ctrl-C', 'clear the draft, or with none, save and leave'],
  ['Ctrl-J', 'a new line; so are Alt-Enter, and \\ before Enter'],
  ['Ctrl-O', 'show or hide every tool call'],
  ['↑ ↓ Tab', 'history; complete a command, a name or a path'],
];

export const COMMANDS: Record<string, SlashCommand> = {
  status: {
    does: 'the run, its branch, its check and its cost',
    run(_, { session, width }) {
      const { status } = session.requireRun();
      const { run, state, branch, base, check, check_result, pause } = status;
      const facts: [string, string][] = [
        ['Run', `${run}: ${state}${pause ? `. ${forThisView(pause.message)}` : ''}`],
        ['Branch', `${branch}, from ${base.slice(0, 8)}`],
        ['Check', check ? `${check}: ${check_result}` : 'none, so the result is unverified'],
        ['Cost', costLine(status)],
      ];

      const output = check_result === 'red' && session.transcript.failures.get(status.tip);
      if (output) {
        facts.push(['Output', output.trimEnd().split('\n').slice(-CHECK_LINES).join('\n')]);
      }
      session.print(labelled(facts, width));
    },
  },
  agents: {
    does: 'every member, and what it is doing',
    run: (_, { session, width }) =>
      session.print(memberRows(session.requireRun().status.members, width - 2).map(indented)),
  },
  tasks: {
    does: 'the whole board',
    run(_, { session, width }) {
      const { tasks } = session.requireRun().status;
      if (tasks.length > 0) session.print(taskRows(tasks, width - 2).map(indented));
      else session.note('The board is empty.');
    },
  },
  cost: {
    does: 'spend, by member',
    run(_, { session, width }) {
      const { status } = session.requireRun();
      const spenders = [...status.members, ...(status.reviewer ? [status.reviewer] : [])];
      const rows = spenders.map(({ name, calls, cost_usd }) => [
        `  ${name}`,
        String(calls),
        money(cost_usd),
      ]);
      session.print([
        table([['  MEMBER', 'CALLS', 'COST'], ...rows]),
        ...hang('  ', costLine(status), width),
      ]);
    },
  },
  ...BRANCH_COMMANDS,

  approve: decision('approve', 'grant a request'),
  deny: decision('deny', 'refuse a request, and say why'),
  interrupt: {
    takes: 'NAME [TEXT]',
    does: "cut a member's call or command short, and tell it why",
    run(argument, { session }) {
      const [name, why] = firstWord(argument);
      const text = why || 'I interrupted you. Say what you were doing before you go on.';
      return session.act({ command: 'send', to: name.replace(/^@/, ''), text, interrupt: true });
    },
  },

  budget: setting('budget', 'USD', "set the run's cap, and go on if it had paused"),
  check: setting('check', 'COMMAND', 'set the command that every merged tree must pass'),
  setup: setting('setup', 'COMMAND', 'set the command that prepares a worktree'),
  allow: setting('allow', 'RULE', 'allow a pattern for this run: Bash(npm test *)'),
  permissions: {
    does: 'the sandbox, and the rules in force',
    async run(_, { session, width }) {
      const { sandbox, allow, deny } = await session.settings();
      const rules: [string, string][] = [
        ['Sandbox', sandbox],
        ['Allow', listOf(allow, allow.length)],
        ['Deny', listOf(deny, deny.length)],
      ];
      session.print(labelled(rules, width));
    },
  },
  model: {
    takes: '[lead] [ID]',
    does: "the models; with an id, set the teammates' or the Lead's",
    async run(argument, { session, width }) {
      const words = wordsOf(argument);
      const isForLead = words[0]?.toLowerCase() === 'lead';
      const [id, ...more] = words.slice(isForLead ? 1 : 0);
      if (more.length > 0) throw new UsageError(`Write it as: ${usageOf('model')}`);
      if (id) await session.configure(isForLead ? { leadModel: id } : { model: id });

      const { leadModel, model } = await session.settings();
      const models: [string, string][] = [
        ['Lead', `${leadModel}, from its next call; /model lead ID changes it`],
        ['Teammates', `${model}, unless a role or the Lead gave them another`],
      ];
      session.print(labelled(models, width));
    },
  },

  resume: {
    takes: '[RUN] [FLAGS]',
    does: 'go on after a pause, or take up a saved run',
    async run(argument, { session }) {
      const { operands, flags: config } = parseSettings(wordsOf(argument));
      const [id] = operands;

      // The workspace and the model's client read these once, when the run is opened.
      const needsReopening = id ?? config.sandbox ?? config.maxCommands ?? config.idleTimeout;
      if (!session.run || needsReopening) await session.open(id ?? session.run?.id, config);
      else await session.configure(config);
      session.note('Resumed.');
    },
  },
  continue: {
    takes: '[RUN]',
    does: 'reopen an earlier run, with its Lead, and catch up',
    run: (id, { session }) => session.continue({ run: id || undefined }),
  },
  stop: {
    takes: '[NAME]',
    does: 'stop one teammate, or everyone, which finishes the run',
    async run(name, context) {
      if (!name) return finish(context, true);

      await context.session.act({ command: 'stop', name: name.replace(/^@/, '') });
      context.session.note(`Told ${name} to stop. Its work will be saved.`);
    },
  },
  done: { does: 'finish the run, and report', run: (_, context) => finish(context, false) },
  exit: { does: 'save and leave; `partitur resume` comes back', run: (_, { exit }) => exit() },
  help: {
    does: 'this list',
    run(_, { session, width }) {
      const commands = Object.entries(COMMANDS).map(
        ([name, { does }]) => [usageOf(name), does] as const,
      );
      const rows = [...commands, ...KEYS].flatMap(([usage, does]) =>
        hang(`  ${paint('cyan', cell(usage, 23))}`, does, width),
      );
      session.print(rows);
    },
  },
};

/** Commands that people know from elsewhere. */
const ELSEWHERE: Record<string, string> = {
  clear: 'A run keeps one conversation. For a fresh one, /done or /exit, then `partitur` again.',
  compact: 'Each member compacts its own conversation as it nears the limit. /cost shows the use.',
  init: 'Ask the Lead for an AGENTS.md. Every member reads it.',
  mcp: 'MCP servers come from .mcp.json, once you trust it, and are fixed when a run starts.',
  quit: 'To save and leave, use /exit. To finish the run, /done.',
};

/** Finishing stops the team, so anything that it would leave undone is said first. */
async function finish({ session, confirm }: Context, mustAsk: boolean): Promise<void> {
  const { status } = session.requireRun();
  const stop = async () =>
    void (await session.requireRun().run.act({ command: 'stop', patient: !mustAsk }));

  const open = status.tasks.filter((task) => !isDone(task) && task.state !== 'cancelled');
  const warnings = [
    isBusy(status) && 'The team is still working.',
    open.length > 0 &&
      `Unfinished: ${listOf(
        open.map(({ id, state }) => `${id} (${state})`),
        10,
      )}.`,
    status.review?.verdict === 'failed' && `The reviewer objects: ${status.review.objections[0]}`,
    status.check_result === 'red' && `The check fails on the branch: ${status.check}`,
  ].filter(Boolean);
  if (warnings.length === 0 && !mustAsk) return stop();

  const body = [
    ...warnings,
    'Work is saved, and `partitur continue` reopens the run. /exit keeps the team as it is.',
  ];
  confirm('Finish the run?', body.join('\n'), 'Yes, stop everyone and finish', stop);
}

export function usageOf(name: string): string {
  return `/${name} ${COMMANDS[name]?.takes ?? ''}`.trim();
}

export async function runCommand(name: string, argument: string, context: Context): Promise<void> {
  if (Object.hasOwn(ELSEWHERE, name)) {
    return context.session.note(`/${name} has no meaning here. ${ELSEWHERE[name]}`);
  }

  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) throw new UsageError(`There is no /${name}. /help lists the commands.`);

  const { takes } = command;
  const isMisused = argument ? !takes : takes && !takes.startsWith('[');
  if (isMisused) throw new UsageError(`Write it as: ${usageOf(name)}`);

  await command.run(argument, context);
}
