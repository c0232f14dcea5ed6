import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { exits, fileOf } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { adds, callsOf, filesOn, statesOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { SETTINGS, stageFollowUp } from './support.ts';

const hooked = (command, deny = []) =>
  JSON.stringify({
    permissions: { deny },
    hooks: { PreToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command }] }] },
  });

test('a catch-up task keeps what I committed, though it is closed to agents or holds a masked value', async () => {
  const settle = [[write('n.txt', 'both\n'), complete()], complete(), complete()];
  const a = { script: [[write('n.txt', 'team\n'), complete()]] };
  const team = await stageFollowUp(
    { a, 'catch-up-1': { script: settle } },
    { 'n.txt': 'old\n', 'ci/old': 'old\n', '.gitignore': '.env\n', '.worktreeinclude': '.env\n' },
  );
  team.repo.write({ '.env': 'API_TOKEN=sample-value-42\n' });
  await team.first('do:a', { deny: ['Edit(ci/**)'] });
  const mine = { 'ci/old': 'mine\n', 'ci/new': 'mine\n', 'sample.txt': 'sample-value-42\n' };
  team.repo.commit({ ...mine, 'n.txt': 'mine\n' });

  const status = await team.goOn();

  expect(await team.changed()).toEqual(['n.txt']);
  expect(status.outcome).toBe('done');
  expect(team.heard('task_submitted')).toHaveLength(1);
});

test('after a squash that my hook reformatted, nothing conflicts and no old commit comes back', async () => {
  const team = await stageFollowUp({ a: adds('a.txt'), b: adds('b.txt') });
  await team.first('do:a');
  const formatter = '#!/bin/sh\necho formatted > a.txt\ngit add a.txt\n';
  team.repo.write({ '.git/hooks/pre-commit': formatter });
  chmodSync(join(team.repo.root, '.git/hooks/pre-commit'), 0o755);
  team.repo.git('config', 'user.name', 'User');
  team.repo.git('config', 'user.email', 'user@example.com');
  const before = team.repo.git('rev-parse', 'main');
  await exits(0, team.cli('land', '--squash', '-m', 'Squash'));

  const status = await team.goOn({ text: 'do:b' });
  await exits(0, team.cli('land'));

  expect(statesOf(status)).toEqual({ a: 'completed', b: 'completed' });
  expect(team.repo.git('log', '--format=%s', `${before}..main`)).toBe('Task b\nSquash');
});

test.for([
  ['squash', 'land'],
  ['rebase', 'continue'],
])('an undo outlasts a %s made elsewhere, and then `%s`', async ([how, next]) => {
  const team = await stageFollowUp({ a: adds('a.txt'), b: adds('b.txt', { blocked_by: ['a'] }) });
  const { branch } = await team.first('do:a do:b');
  team.repo.commit({ 'other.txt': 'other\n' }, 'Other');
  team.repo.git('cherry-pick', ...(how === 'squash' ? ['--no-commit'] : []), `main..${branch}`);
  team.repo.commit({}, 'Taken');
  await team.goOn({ undo: 'b' });

  await exits(0, team.cli(next));

  const files = filesOn(team, next === 'land' ? 'main' : branch);
  expect(files).toEqual(['README.md', 'a.txt', 'other.txt']);
});

test('a continued run obeys the deny rules, hooks and scripts that I have since committed', async () => {
  const b = {
    script: [read('private.txt'), write('no.txt', ''), [write('b.txt', 'b\n'), complete()]],
  };
  const files = {
    '.claude/settings.json': hooked('sh .claude/hooks/old.sh'),
    '.claude/hooks/old.sh': 'exit 0\n',
    'private.txt': 'Private.\n',
  };
  const team = await stageFollowUp({ a: adds('a.txt'), b }, files);
  await team.first('do:a', {}, { trust: true });
  team.repo.git('rm', '.claude/hooks/old.sh');
  team.repo.commit({
    '.claude/settings.json': hooked('sh .claude/hooks/new.sh', ['Read(private.txt)']),
    '.claude/hooks/new.sh': 'if grep -q no.txt; then echo Not that one >&2; exit 2; fi\n',
  });
  await exits(0, team.cli('trust'));

  const status = await team.goOn({ text: 'do:b' });

  const [reading, writing] = callsOf(team, 'for-b');
  expect(reading.text).toContain('Read(private.txt)');
  expect(writing.text).toContain('Not that one');
  expect(statesOf(status)).toEqual({ a: 'completed', b: 'completed' });
});

test('a live sync takes up my deny rules and hooks too, and is refused if it cannot read them', async () => {
  const a = { script: [read('lib/x.txt'), [write('a.txt', 'a\n'), complete()]] };
  const b = {
    script: [
      ...[read('private.txt'), write('no.txt', ''), read('lib/x.txt')],
      [write('b.txt', 'b\n'), complete()],
    ],
  };
  const files = {
    '.claude/settings.json': hooked('sh .claude/hooks/old.sh'),
    '.claude/hooks/old.sh': 'exit 0\n',
    'private.txt': 'Private.\n',
    'lib/x.txt': 'x\n',
    'lib/AGENTS.md': 'Private words.\n',
  };
  const team = await stageFollowUp({ a, b }, files);
  const run = await team.start(SETTINGS, { goal: 'do:a', ending: 'manual', trust: true });
  await until(() => team.events('task_result').length === 1);
  await run.act({ command: 'stop', name: 'for-a' });

  team.repo.write({ '.claude/settings.json': '{' });
  expect((await exits(1, team.cli('sync'))).stdout).toContain('settings.json is not valid JSON');

  const deny = [`Read(/${team.repo.root}/private.txt)`, 'Read(lib/AGENTS.md)'];
  team.repo.git('rm', '.claude/hooks/old.sh');
  team.repo.commit({
    '.claude/settings.json': hooked('sh .claude/hooks/new.sh', deny),
    '.claude/hooks/new.sh': 'if grep -q no.txt; then echo Not that one >&2; exit 2; fi\n',
  });
  await exits(0, team.cli('trust'));
  await exits(0, team.cli('sync'));
  await run.act({ command: 'send', to: 'lead', text: 'do:b' });
  await until(() => team.events('task_result').length === 2);

  const [reading, writing, rereading] = callsOf(team, 'for-b');
  expect(reading.text).toContain('Read(/private.txt)');
  expect(writing.text).toContain('Not that one');
  expect(callsOf(team, 'for-a')[0].text).toContain('Private words.');
  expect(rereading.text).not.toContain('Private words.');
});

test.runIf(needsBubblewrap('a deny rule that comes in the middle of a task'))(
  'a rule that a sync brings binds the next command of a task that is under way',
  async () => {
    const sync = async () => {
      const deny = ['Read(first.txt)', 'Read(later.txt)'];
      team.repo.write({ 'partitur.json': JSON.stringify({ deny }) });
      await exits(0, team.cli('sync'));
      return bash('cat later.txt; git show HEAD:later.txt');
    };
    const a = { script: [bash('cat later.txt'), sync, [write('a.txt', 'a\n'), complete()]] };
    const team = await stageFollowUp({ a }, { 'first.txt': '1\n', 'later.txt': 'Words.\n' });

    await team.first('do:a', { sandbox: 'auto', deny: ['Read(first.txt)'] });

    const [before, after] = callsOf(team, 'for-a');
    expect([before, after].map(({ text }) => text.includes('Words.'))).toEqual([true, false]);
  },
);

test('work that another branch has taken in still lands, unless that would bring its other commits', async () => {
  const team = await stageFollowUp({ a: adds('a.txt') });
  const { git, commit } = team.repo;
  const { branch } = await team.first('do:a');
  git('branch', 'other');
  git('switch', '--create', 'trial');
  git('merge', '--no-ff', '--no-edit', branch);
  await team.goOn({ from: 'trial' });

  git('switch', 'main');
  await exits(0, team.cli('land'));
  expect(filesOn(team, 'main')).toContain('a.txt');

  git('switch', 'trial');
  commit({ 'trial.txt': '\n' });
  await team.goOn();

  git('switch', 'main');
  expect((await exits(0, team.cli('land'))).stdout).toMatch(/nothing/i);
  git('switch', 'other');
  expect((await exits(2, team.cli('land'))).stderr).toMatch(/other commits.*git merge partitur/);
  expect(filesOn(team, 'other')).toEqual(['README.md']);
});

test('a batch stays done when it catches up, and makes no task that nobody would take', async () => {
  const team = await stage(
    (request) => (fileOf(request) === 'a.js' ? [write('a.js', 'let\n'), complete()] : complete()),
    { 'a.js': 'var\n', 'b.js': 'let\n' },
  );
  await exits(0, team.cli('batch', '--each', '*.js', 'Use let in {file}', '--sandbox', 'off'));
  team.repo.commit({ 'a.js': 'const\n' });

  expect((await exits(1, team.cli('continue'))).stdout).toContain('git merge');
  expect((await (await team.open()).status()).outcome).toBe('done');

  team.repo.commit({ 'a.js': 'var\n' });
  await exits(0, team.cli('land'));
  await exits(0, team.cli('continue'));
  await exits(2, team.cli('undo', 'b-js'));
  await exits(0, team.cli('undo', 'a-js'));
  expect(await (await team.open()).status()).toMatchObject({ outcome: 'done', broken: [] });
});
