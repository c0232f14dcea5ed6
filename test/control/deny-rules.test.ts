import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deniedPaths, withRootedPaths } from '../../src/policy/paths.ts';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { writeFiles } from '../support/repo.ts';
import { callsOf, filesOn, mailOf, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const settings = (permissions) => JSON.stringify({ permissions });
const gitRead = (command, revision, path) => call('git_read', { command, revision, path });
const solo = (script, files) => stage({ members: ['ann'], tasks: { a: { script } } }, files);

const FILES = {
  '.claude/settings.json': settings({ deny: ['Read(./private/**)', 'Edit(./migrations/**)'] }),
  'private/pay.txt': 'SECRET-pay\n',
  'private/empty': '',
  'migrations/1.sql': 'one\n',
  'src/empty': '',
  'web/AGENTS.md': 'Tokens. @../private/pay.txt',
  'AGENTS.md': 'Tabs. @private/pay.txt',
};

test.each([
  ['Read(.env)', ['.env', 'a/b/.env', 'a/.ENV'], ['.env.local']],
  ['Read(./.env.*)', ['.env.local'], ['a/.env.local', '.env']],
  ['Read(secrets/**)', ['secrets', 'a/secrets/b/c', 'secrets/a\nb'], ['secrets2/a']],
  ['Read(/app/(shop)/*.{pem,key})', ['app/(shop)/a.key'], ['b/app/(shop)/a.key']],
  ['Read(Menü/)', ['Menü/a'.normalize('NFD')], ['Menu/a']],
  ['Read(//home/u/repo/a/**)', ['a/b'], ['b/a/c']],
  ['Read(~/*/keys)', ['keys/a'], ['a/keys']],
  ['Read(//**/*.pem)', ['a/b.pem'], ['a/b.txt']],
  ['Read(~/.ssh/**)', [], ['.ssh/a']],
  ['Edit(a)', [], ['a']],
  ['Read', ['a', '.b/c'], []],
])('%s hides the paths that it would in Claude Code', async (rule, hidden, open) => {
  const denied = await deniedPaths(withRootedPaths([rule], '/home/u/repo', '/home/u'));
  expect([...hidden, ...open].filter((path) => denied.ruleAgainst('read', path))).toEqual(hidden);
});

test("the project's, the local and the user's rules bind every file tool, after a resume too", async () => {
  let isResumed = false;
  const refused = [
    ...['private/pay.txt', 'link/pay.txt', 'local.txt', 'a/user.txt'].map((path) => read(path)),
    write('migrations/2.sql', 'x'),
    write('private/new', 'x'),
    call('edit_file', { path: 'migrations/1.sql', old_text: 'one', new_text: 'two' }),
    call('grep', { pattern: 'SECRET', path: 'private' }),
    gitRead('show', 'HEAD:private/pay.txt'),
    gitRead('show', 'HEAD:./src/../private/pay.txt'),
    gitRead('show', ':private/pay.txt'),
    gitRead('diff', 'HEAD:src HEAD:private'),
    gitRead('blame', undefined, 'private/pay.txt'),
  ];
  const answered = [
    read('migrations/1.sql'),
    read('web/AGENTS.md'),
    call('grep', { pattern: 'SECRET-|one' }),
    call('glob', { pattern: '**/*.txt' }),
    gitRead('show', 'HEAD~1'),
    gitRead('diff', 'HEAD~1..HEAD'),
    gitRead('show', 'HEAD:migrations/1.sql'),
  ];
  const blob = () => gitRead('show', team.repo.git('rev-parse', 'HEAD:private/pay.txt'));
  const team = await solo(
    [
      () => (isResumed ? [blob(), ...refused, ...answered] : never()),
      [write('a.md', ''), complete()],
    ],
    { ...FILES, 'local.txt': 'SECRET-local', 'a/user.txt': 'SECRET-user' },
  );
  symlinkSync('private', join(team.repo.root, 'link'));
  team.repo.commit({ 'private/pay.txt': 'SECRET-more\n' });
  symlinkSync(
    join(team.env.HOME, 'local.json'),
    join(team.repo.root, '.claude/settings.local.json'),
  );
  writeFiles(team.env.HOME, {
    'local.json': settings({ deny: ['Read(/local.txt)'] }),
    '.claude/settings.json': settings({ deny: [`Read(/${team.repo.root}/*/user.txt)`] }),
  });

  const run = await team.start({ team: 1 });
  await until(() => requestsOf(team, 'ann')[0]);
  await run.leave();
  isResumed = true;
  await (await team.resume()).ended;

  const calls = callsOf(team, 'ann');
  expect(calls.map(({ failed }) => failed).slice(0, 21)).toEqual([
    ...[blob, ...refused].map(() => true),
    ...answered.map(() => false),
  ]);
  expect(calls[16].text).toBe('migrations/1.sql:1:one');
  expect(calls[17].text).toMatch(/^No file matches.*rules hide/);
  expect(calls[18].text).toMatch(
    /\+one\n.*Hidden by the user's rules: a\/user.txt, local.txt, private/s,
  );
  expect(JSON.stringify(team.model.requests.map(({ body }) => body))).not.toMatch(/SECRET-[a-z]/);
});

describe.runIf(needsBubblewrap('path rules in the shell'))('in the sandbox', () => {
  test('commands and their git are bound, a hand-in goes back, and the check is free', async () => {
    const team = await solo(
      [
        [
          bash(
            'cat private/* a/b/.env; grep -r SECRET .; mv a c; cat c/b/.env; git log -p; git cat-file --batch-all-objects --batch',
          ),
          bash('echo two > migrations/1.sql'),
          bash('echo x > src/empty; git status --short; git diff --stat; git log --format=%s'),
          bash('mkdir new; echo x > new/.env'),
        ],
        complete(),
        bash('git diff HEAD --name-only; ls -A new'),
        complete(),
      ],
      { ...FILES, 'a/b/.env': 'SECRET-old' },
    );
    team.repo.commit({ 'a/b/.env': 'SECRET-env' });
    team.repo.git('gc', '--quiet');

    const check = 'grep -q SECRET private/pay.txt a/b/.env';
    const { outcome, branch } = await team.run({ team: 1, deny: ['Read(.env)'], check });

    const [reading, editing, git, , handIn, after] = callsOf(team, 'ann');
    expect(reading.text).toContain('rules hide');
    expect(reading.text).not.toMatch(/SECRET-/);
    expect(editing.text).toContain('Read-only file system');
    expect(git.text).toMatch(/ M src\/empty\n.*1 insertion.*Start the project/s);
    expect(git.text).not.toContain('private');
    expect(handIn.text).toContain('forbid changes to');
    expect(after.text).toBe('src/empty\n');
    expect(outcome).toBe('done');
    expect(team.repo.git('diff', '--name-only', 'main', branch)).toBe('src/empty');
  });
});

test('with no sandbox to hold them, no allow rule lets a command run, and the Lead hears why', async () => {
  const team = await solo([bash('cat private/pay.txt'), [write('a', ''), complete()]], FILES);

  await team.run({ team: 1, sandbox: 'off', allow: ['Bash'] });

  expect(JSON.stringify(requestsOf(team, 'ann')[0].body.system)).toMatch(
    /nobody can grant.*private/,
  );
  expect(callsOf(team, 'ann')[0].text).toContain('nobody can grant');
  expect(mailOf(team, 'lead').filter(({ type }) => type === 'permission_request')).toEqual([
    expect.objectContaining({
      content: expect.stringMatching(/denied.*only the sandbox can hold/),
    }),
  ]);
});

test('what a granted command changes against the rules is undone at the hand-in', async () => {
  const change = 'echo two > migrations/1.sql; echo x > migrations/2.sql; rm -r private; touch ok';
  const team = await solo([[bash(change), complete()], complete()], FILES);
  const run = await team.start({ team: 1, sandbox: 'off', onAsk: 'wait' });

  const asked = await until(() =>
    team.events('approval_requested').find(({ operation }) => operation),
  );
  await run.approve(asked.approval);
  const { branch } = await run.ended;

  expect(asked.rule).toBe(null);
  expect(callsOf(team, 'ann')[1].text).toContain('migrations/1.sql, migrations/2.sql, private/');
  expect(team.repo.git('diff', '--name-only', 'main', branch)).toBe('ok');
});

test.each([false, true])(
  'allow rules need trust (%s), ask rules narrow them, and deny rules need none',
  async (trust) => {
    const permissions = {
      allow: ['Bash', 'Read(**)'],
      deny: ['Bash(touch denied:*)', 'Bash(echo * | sh)', 'WebFetch', 'Glob'],
      ask: ['Bash(touch asked)'],
    };
    const commands = ['touch allowed', 'touch denied', 'echo touch piped|sh', 'touch asked'];
    const team = await solo(
      [
        [call('glob', { pattern: '*' }), ...commands.map((one) => bash(one))],
        [write('a', ''), complete()],
      ],
      {
        '.claude/settings.json': `\uFEFF${settings(permissions)}\r\n`,
      },
    );

    const { branch } = await team.run({ team: 1, sandbox: 'off' }, { trust });

    expect(filesOn(team, branch).slice(1)).toEqual(trust ? ['a', 'allowed'] : ['a']);
    expect(team.events('call_denied')).toHaveLength(2);
    expect(callsOf(team, 'ann')[0].text).toContain('settings deny it');
  },
);

test('settings that cannot be read stop the run before it begins', async () => {
  const team = await solo([], { '.claude/settings.json': '{"permissions": {"deny": "Read"}}' });

  await expect(team.start()).rejects.toThrow(/permissions.deny: must be a list.*may hold deny/s);
  expect(existsSync(join(team.repo.root, '.git/refs/heads/partitur'))).toBe(false);
});
