import { describe, expect, test } from 'vitest';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { stageFollowUp } from '../continue/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { callsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const denying = (...deny) => ({
  '.claude/settings.json': JSON.stringify({ permissions: { deny } }),
});

test("a catch-up task keeps the user's own changes to denied paths", async () => {
  const tasks = {
    a: { script: [[write('n.txt', 'team\n'), complete()]] },
    'catch-up-1': { script: [[write('n.txt', 'both\n'), complete()], complete()] },
  };
  const team = await stageFollowUp(tasks, {
    ...denying('Read(./private/**)', 'Edit(./migrations/**)'),
    'n.txt': 'old\n',
    'private/pay.txt': 'SECRET-old\n',
  });
  await team.first('do:a');
  team.repo.commit({
    'n.txt': 'mine\n',
    'private/pay.txt': 'SECRET-new\n',
    'migrations/2.sql': 'two\n',
  });

  const status = await team.goOn();

  expect(await team.changed()).toEqual(['n.txt']);
  expect(status.outcome).toBe('done');
  expect(team.heard('task_rejected')).toEqual([]);
  expect(JSON.stringify(team.model.requests.map(({ body }) => body))).not.toContain('SECRET-');
});

test('work that is saved when a task fails holds no denied change', async () => {
  const script = [
    bash('echo two > migrations/1.sql; touch ok'),
    call('fail_task', { reason: 'No.' }),
  ];
  const files = { ...denying('Edit(./migrations/**)'), 'migrations/1.sql': 'one\n' };
  const team = await stage({ members: ['ann'], tasks: { a: { script } } }, files);
  const run = await team.start({ team: 1, sandbox: 'off', onAsk: 'wait' });

  const asked = await until(() =>
    team.events('approval_requested').find(({ operation }) => operation),
  );
  await run.approve(asked.approval);
  await run.ended;

  const saved = team.repo.git('log', '--all', '--format=%H', '--grep=Save unfinished');
  expect(team.repo.git('diff', '--name-only', 'main', saved)).toBe('ok');
});

describe.runIf(needsBubblewrap('path rules in the shell'))('in the sandbox', () => {
  test("packages and a command's own output stay usable, and the user's files hidden", async () => {
    const build = 'mkdir -p dist && cp node_modules/js-tokens/i.js dist && sh dist/i.js';
    const script = [
      [bash(build), bash('mkdir new; touch new/a.pem'), complete()],
      [
        bash(build),
        bash('cat ./node_modules/js-tokens/i.js'),
        read('node_modules/js-tokens/i.js'),
        bash('cp .env made.pem venv/key.pem dist; grep -r "" dist'),
      ],
      [write('a', ''), complete()],
    ];
    const team = await stage(
      { members: ['ann'], tasks: { a: { script } } },
      {
        ...denying('Read(node_modules/**)', 'Read(dist/**)', 'Read(./**/*.pem)', 'Read(./.env)'),
        '.gitignore': 'node_modules\ndist\nvenv\n.env\nmade.pem\n',
        '.worktreeinclude': '.env\nvenv/key.pem\n',
      },
    );
    team.repo.write({ '.env': 'mine', 'venv/key.pem': 'mine' });
    const setup =
      'mkdir -p node_modules/js-tokens; echo echo built > node_modules/js-tokens/i.js; echo mine > made.pem';

    await team.run({ team: 1, setup });

    const [first, , handIn, again, shown, tool, copied] = callsOf(team, 'ann');
    expect([first.text, again.text]).toEqual(['built\n', 'built\n']);
    expect(handIn.text).toContain('new/a.pem');
    for (const { text } of [shown, tool]) expect(text).toContain('Read(node_modules/**) forbids');
    expect(copied.text.match(/rules hide/g)).toHaveLength(3);
  });

  test('commands run though the rules cover over a thousand files', async () => {
    const many = (name) => Array.from({ length: 1_001 }, (_, at) => [name(at), `SECRET-${at}`]);
    const change = 'cat certs/*; echo x > app/1000.snap; echo x > migrations/1.sql; touch ok';
    const team = await stage(
      { members: ['ann'], tasks: { a: { script: [bash(change), complete(), complete()] } } },
      {
        ...denying('Read(*.pem)', 'Edit(*.snap)', 'Edit(./migrations/**)'),
        ...Object.fromEntries([
          ...many((at) => `certs/${at}.pem`),
          ...many((at) => `app/${at}.snap`),
        ]),
        'migrations/1.sql': 'one\n',
      },
    );

    const { branch } = await team.run({ team: 1 });

    const [{ text }, handIn] = callsOf(team, 'ann');
    expect(text).toMatch(/rules hide.*1.sql: Read-only/s);
    expect(text).not.toContain('SECRET');
    expect(handIn.text).toContain('app/1000.snap');
    expect(team.repo.git('diff', '--name-only', 'main', branch)).toBe('ok');
  });
});
