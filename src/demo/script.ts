import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inFull } from '../testing/scripted-model/answer.ts';
import {
  bash,
  call,
  complete,
  type Part,
  type Responder,
  read,
  type ScriptedTask,
  say,
  scriptedTeam,
  send,
  write,
} from '../testing/scripted-model/index.ts';

export const DEMO_GOAL =
  'Give chores due dates, with an agenda command that shows what is due and a stats command.';

/** What the demo's run needs from its user. */
export const DEMO_SETTINGS = { team: 3, check: 'npm test', allow: ['Bash(node --test *)'] };

export interface DemoOptions {
  /** The folder that holds `project/` and `changes/`. */
  fixtures: string;
  /** About how long each reply takes. With 0 the run goes at full speed. */
  paceMs: number;
}

/** Plays a Lead and three teammates who carry out `DEMO_GOAL` in the sample project. */
export function demoScript({ fixtures, paceMs }: DemoOptions): Responder {
  const changes = join(fixtures, 'changes');

  const team = scriptedTeam({
    study: [
      [
        say('I will read the project before I plan.'),
        call('glob', { pattern: '**/*.js' }),
        ...['README.md', 'src/parse.js', 'src/run.js'].map(read),
      ],
    ],
    members: [
      { name: 'alice', task_id: 'tags', prompt: 'Start with the parser, then take ready tasks.' },
      { name: 'bob', task_id: 'dates', prompt: 'Start with the dates, then take ready tasks.' },
      {
        name: 'carol',
        task_id: 'table',
        prompt: 'Start with the table, then take ready tasks.',
        script: ({ task }) => (task ? undefined : 'Noted: table() pads each label to the widest.'),
      },
    ],
    proposal: { rationale: 'Three foundations share no file, and two commands build on them.' },
    tasks: { ...foundations(changes), ...commands(changes) },
    lead: ({ step }) =>
      step === 0
        ? 'The three foundations are under way. The commands start when those have merged.'
        : 'Chores now take a due:YYYY-MM-DD tag. `agenda` lists what is due, soonest first, and `stats` counts open, overdue and done chores. Files with no dates work as before.',
  });

  return async (request) => {
    const answer = inFull(await team(request));
    return 'content' in answer ? { ...answer, thinkMs: paceMs, wordMs: paceMs / 30 } : answer;
  };
}

function foundations(changes: string): Record<string, ScriptedTask> {
  return {
    tags: {
      subject: 'Parse due dates',
      description: 'In src/parse.js, move a due:YYYY-MM-DD word from the title to `chore.due`.',
      script: [
        [say('First, how a line is parsed today.'), read('src/parse.js')],
        [
          say('I will add the tag, and a test that every command copes with old files.'),
          ...writesOf(changes, 'tags'),
          bash('node --test test/parse.test.js test/old-files.test.js'),
        ],
        [complete('Chores have `due`, a YYYY-MM-DD string, when their line has the tag.')],
      ],
    },
    dates: {
      subject: 'Put dates in words',
      description: 'Add src/dates.js with daysUntil(date, today) and describeDue(date, today).',
      script: [
        [say('Whole days only, with no clock.'), ...writesOf(changes, 'dates')],
        [
          bash('node --test test/dates.test.js'),
          send('carol', 'For your table: my labels vary in width, from "today" to "in 12 days".'),
        ],
        [complete('daysUntil is negative for a past date; describeDue gives a short label.')],
      ],
    },
    table: {
      subject: 'Line up output in columns',
      description: 'Add src/table.js with table(rows), which turns [label, value] rows into lines.',
      script: [
        [say('I will see what a command returns.'), read('src/commands/list.js')],
        [...writesOf(changes, 'table'), bash('node --test test/table.test.js')],
        [complete('table(rows) pads each label to the widest one.')],
      ],
    },
  };
}

function commands(changes: string): Record<string, ScriptedTask> {
  const blocked_by = ['tags', 'dates', 'table'];

  return {
    // Its first version passes its own test and breaks one from `tags`. That task is a
    // prerequisite, so the merged tree is red whatever the timing.
    agenda: {
      subject: 'Add the agenda command',
      description: 'Add src/commands/agenda.js: the open chores by due date, as a table.',
      blocked_by,
      script: [
        [read('src/dates.js'), read('src/table.js')],
        [...writesOf(changes, 'agenda'), bash('node --test test/agenda.test.js')],
        [say('My test passes.'), complete('agenda lists the open chores, soonest first.')],
        [
          say('The check failed on the merged tree, in a test that I did not run.'),
          read('test/old-files.test.js'),
        ],
        [
          say('A chore may have no date. The agenda should leave those out.'),
          ...writesOf(changes, 'agenda-fix'),
          bash('node --test test/agenda.test.js test/old-files.test.js'),
        ],
        [complete('agenda lists the open chores that have a date, soonest first.')],
      ],
    },
    stats: {
      subject: 'Add the stats command',
      description: 'Add src/commands/stats.js: how many chores are open, overdue and done.',
      blocked_by,
      script: [
        [read('src/parse.js'), read('src/dates.js')],
        [...writesOf(changes, 'stats'), bash('node --test test/stats.test.js')],
        [complete('stats counts open, overdue and done chores.')],
      ],
    },
    'wire-up': {
      subject: 'Offer and document both commands',
      description: 'Register agenda and stats in src/run.js, and describe them in the README.',
      blocked_by: ['agenda', 'stats'],
      script: [
        [read('src/run.js'), read('README.md')],
        [...writesOf(changes, 'wire-up'), bash('node --test test/run.test.js')],
        [complete('Both commands run by name and are in the README.')],
      ],
    },
  };
}

/** One `write_file` for each file of a change. */
function writesOf(changes: string, name: string): Part[] {
  const root = join(changes, name);

  return readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(root, path)).isFile())
    .sort()
    .map((path) => write(path, readFileSync(join(root, path), 'utf8')));
}
