// For each page: what its reader's repository holds beyond the sample, and what the model says.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  bash,
  call,
  complete,
  edit,
  inTurn,
  read,
  scriptedTeam,
  write,
} from '../../src/testing/index.ts';
import { done, on, thinks } from '../agents/support.ts';
import { addRemote } from '../delivery/host.ts';
import { fileOf, until } from '../jobs/support.ts';
import { startDemoMock } from '../support/aimock.ts';
import { ROOT } from './pages.ts';

const testOf = (name, assertion) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { run } from '../src/run.js';

test('${name}', () => assert.deepEqual(${assertion}));
`;

/** A task that adds a command to the sample project, with a test. */
function addCommand(name, body, prints) {
  const script = [
    read('src/run.js'),
    [
      write(`src/commands/${name}.js`, `export const ${name} = (chores) => ${body};\n`),
      edit('src/run.js', 'const commands = {', `const commands = {\n  ${name},`),
      edit(
        'src/run.js',
        'import { list }',
        `import { ${name} } from './commands/${name}.js';\nimport { list }`,
      ),
      write(`test/${name}.test.js`, testOf(name, `run('${name}', 'Mop\\nx Dust'), ['${prints}']`)),
    ],
    complete(`Added \`${name}\`, with a test.`),
  ];
  return { subject: `Add the ${name} command`, script };
}

const COUNT = addCommand('count', '[String(chores.filter((c) => !c.done).length)]', '1');
const DONE = addCommand('done', 'chores.filter((c) => c.done).map((c) => c.title)', 'Dust');

/** A Lead who gives each member the task in the same place, and ends with `summary`. */
function team(names, tasks, summary, member = {}) {
  return scriptedTeam({
    members: names.map((name, index) => ({ name, task_id: Object.keys(tasks)[index], ...member })),
    tasks,
    proposal: {
      rationale: names.length === 1 ? 'One teammate is enough.' : 'The tasks share no file.',
    },
    lead: ({ step }) => (step === 0 ? 'The work is under way.' : summary),
  });
}

const COUNTS = '`chores count` prints the number of open chores.';
const countTeam = (member) => team(['alice'], { count: COUNT }, COUNTS, member);

/** Plays `later` once a request holds `words`, with the Lead's steps counted from there. */
function switchAt(words, earlier, later) {
  let start = Infinity;

  return (request) => {
    if (!request.heard.includes(words)) return earlier(request);
    if (request.who !== 'lead') return later(request);

    if (request.news.includes(words)) start = Math.min(start, request.step);
    return later({ ...request, step: request.step - start });
  };
}

/** A batch's worker, who cannot manage src/run.js until it is told of an earlier try. */
function documenter(request) {
  const file = fileOf(request);
  if (file === 'src/run.js' && !request.heard.includes('An earlier batch')) {
    return call('fail_task', { reason: 'I cannot tell what type `today` has.' });
  }
  if (request.step === 0) return read(file);
  return [edit(file, 'export function', '/** Documented. */\nexport function'), complete()];
}

export const SCENES = {
  README: () => countTeam(),

  'first-run': ({ printed, pressCtrlC }) => {
    const [look, change, handIn] = DONE.script;
    const interrupt = async () => {
      await until(() => printed().includes('under way') && printed().includes('passed on'));
      return new Promise(pressCtrlC);
    };
    const script = [look, change, inTurn(interrupt, handIn)];

    return switchAt(
      'done command',
      countTeam(),
      team(['alice'], { done: { ...DONE, script } }, '`chores done` lists the finished chores.'),
    );
  },

  feature: ({ repo, install }) => {
    addRemote({ repo }, 'https://github.localhost/you/chores');
    for (const program of ['gh', 'glab']) install(program, '#!/bin/sh\nexit 1\n');

    const note = (text) => [
      read('README.md'),
      [
        edit('README.md', '`node cli.js list', `${text}\n\n\`node cli.js list`),
        complete('Described it.'),
      ],
    ];
    const [look, change, handIn] = COUNT.script;
    const tasks = {
      count: { ...COUNT, script: [look, [...change, bash('node --test')], handIn] },
      readme: {
        subject: 'Describe count',
        script: note('`count` prints how many chores are open.'),
      },
    };

    const byHand = switchAt(
      'done command',
      team(['alice', 'bob'], tasks, `${COUNTS} The README describes it.`),
      team(['carol'], { done: DONE }, '`chores done` lists the finished chores.'),
    );
    const next = addCommand('next', '[chores.find((c) => !c.done).title]', 'Mop');

    return switchAt('next command', byHand, team(['alice'], { next }, 'It is in.'));
  },

  overnight: () => {
    // Answers this long reach a small budget in the second task.
    const dear = ({ script, ...task }) => ({
      ...task,
      script: script.map((line) => ({ content: [line].flat(), outputTokens: 32_000 })),
    });
    const tasks = { count: dear(COUNT), done: { ...dear(DONE), blocked_by: ['count'] } };

    return team(['alice'], tasks, 'Both commands are in.');
  },

  models: async ({ env, install }) => {
    const { url } = await startDemoMock(countTeam(), { input_tokens: 2000, output_tokens: 100 });
    Object.assign(env, { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `${url}/v1`, OLLAMA_HOST: url });

    const sh = "echo 'export const count = (chores) => [chores.length];' > src/commands/count.js";
    const rules = [on('count', thinks(), { sh }, done('Added it.'))];
    install('rules.json', JSON.stringify({ rules }));
    install('stand-in.mjs', readFileSync(join(ROOT, 'test/agents/stand-in.mjs')));
    install(
      'claude-agent-acp',
      '#!/bin/sh\nBIN=$(dirname "$0")\nSCRIPT=$(cat "$BIN/rules.json") FOLDER=$HOME exec node "$BIN/stand-in.mjs"\n',
    );

    return countTeam();
  },

  review: ({ repo }) => {
    repo.git('switch', '--quiet', '--create', 'count');
    repo.commit({ 'src/commands/count.js': 'export const count = (chores) => [chores.length];\n' });

    const finding = {
      file: 'src/commands/count.js',
      line: 1,
      severity: 'high',
      title: 'Finished chores are counted',
      explanation: '`list` leaves out finished chores, so the two commands disagree.',
      evidence: 'chores.length',
    };
    return ({ who, task }) => {
      if (!task) return 'Nothing to add.';
      return who === 'correctness'
        ? call('complete_task', { result: 'One fault in the new command.', findings: [finding] })
        : call('complete_task', { result: 'Nothing to report.', findings: [] });
    };
  },

  batch: () => documenter,

  'own-protocol': ({ printed }) => {
    const play = countTeam();

    // The check of the base would race with the pause for approval.
    return async (request) => {
      if (request.who === 'lead' && request.step === 0) {
        await until(() => printed().includes('passed on'));
      }
      return play(request);
    };
  },

  testing: () => countTeam(),
};
