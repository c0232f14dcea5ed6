import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cleanRun, diffRun, landRun, startReview } from '../../src/index.ts';
import { bash, complete, write } from '../../src/testing/index.ts';
import { exits, stall, until } from '../jobs/support.ts';
import { writeFiles } from '../support/repo.ts';
import { stage } from '../support/team.ts';
import { fingerprint } from '../workspace/git/support.ts';

async function teamWith(...script) {
  const team = await stage(
    { members: ['alice'], tasks: { a: { script } } },
    { 'a.txt': 'old\n', 'b.txt': 'old\n', '.gitignore': 'out\n' },
  );
  return { ...team, place: { cwd: team.repo.root, env: team.env } };
}

const editA = [write('a.txt', 'mine, and the team\n'), complete()];

test('landing checks again only if the branch moved, and a red merge changes nothing', async () => {
  const { repo, run, cli, place } = await teamWith(editA);
  const { base } = await run({ team: 1, check: 'test ! -e poison || { echo clash; false; }' });
  const checks = [];
  const land = () => landRun({ ...place, onCheck: (check) => checks.push(check) });

  expect(await land()).toMatchObject({ kind: 'landed', merged: false });
  expect(checks).toEqual([]);

  repo.git('reset', '--hard', base);
  const moved = repo.commit({ poison: '' });
  expect((await exits(1, cli('land'))).stderr).toMatch(/clash.*--no-check/s);
  expect(repo.git('rev-parse', 'HEAD')).toBe(moved);

  repo.git('rm', 'poison');
  repo.commit({ 'b.txt': 'newer\n' });
  expect(await land()).toMatchObject({ merged: true, check: { passed: true } });
});

test('after a review of its branch, diff and land still mean the run that did the work', async () => {
  const { run, place } = await teamWith(editA);
  const { branch } = await run({ team: 1 });
  await (await startReview({ ...place, range: `main..${branch}`, reviewers: ['tests'] })).ended;

  expect(String(await diffRun(place))).toContain('+mine, and the team');
  expect(await landRun(place)).toMatchObject({ kind: 'landed', status: { branch } });
});

test('a branch that ended red lands only on request', async () => {
  const { run, place } = await teamWith(editA);
  await run({ team: 1, check: 'false' });

  expect((await landRun(place)).kind).toBe('red');
  expect((await landRun({ ...place, check: false })).kind).toBe('landed');
});

test('included edits land whether they were since changed, or committed', async () => {
  const { repo, run, place } = await teamWith(editA);
  repo.write({ 'a.txt': 'mine\n', 'b.txt': 'staged\n' });
  repo.git('add', 'b.txt');
  repo.git('rm', '--quiet', '.gitignore');
  const start = fingerprint(repo);
  const { base } = await run({ team: 1 }, { includeUnsaved: true });
  expect(fingerprint(repo)).toEqual(start);

  repo.write({ 'a.txt': 'mine, changed since\n' });
  const before = fingerprint(repo);
  await expect(landRun(place)).rejects.toThrow('unsaved changes to a.txt');
  expect(fingerprint(repo)).toEqual(before);

  repo.write({ 'a.txt': 'mine\n', 'b.txt': 'changed since\n' });
  await landRun(place);
  expect(repo.git('status', '--short')).toBe('M b.txt');
  expect(['a.txt', 'b.txt'].map(repo.read)).toEqual(['mine, and the team\n', 'changed since\n']);

  repo.git('reset', '--hard', base);
  repo.git('commit', '--amend', '--message', 'My own commit of the same edits');
  expect(await landRun(place)).toMatchObject({ kind: 'landed', merged: true });
  expect(repo.read('a.txt')).toBe('mine, and the team\n');
});

test('the diff applies byte for byte', async () => {
  const { repo, run, place } = await teamWith([
    bash(String.raw`printf 'caf\xe9\r\n' > a.txt; printf '\0\1' > c.bin`),
    complete(),
  ]);
  const { branch } = await run({ team: 1, allow: ['Bash'] });

  repo.write({ out: await diffRun(place) });
  repo.git('apply', '--index', 'out');

  expect(repo.git('diff', '--cached', branch)).toBe('');
  expect(String(await diffRun({ ...place, stat: true }))).toContain('2 files changed');
});

test('guarantee 13: cleaning refuses a live run, and a stopped one loses no work by it', async () => {
  const wait = stall();
  const { repo, start, resume, place } = await teamWith(
    [write('half.txt', 'half\n'), write('out', '')],
    wait.or(complete()),
  );
  const run = await start({ team: 1 });
  await until(() => wait.asked);

  await expect(cleanRun(place)).rejects.toThrow('owned by');
  await run.leave();

  expect((await cleanRun(place)).kept).toMatchObject([{ files: ['half.txt', 'out'] }]);
  expect((await cleanRun({ ...place, discard: true, dryRun: true })).removed).toHaveLength(1);
  expect((await cleanRun({ ...place, discard: true })).removed).toHaveLength(1);

  wait.open = true;
  expect((await (await resume()).ended).outcome).toBe('done');
  expect(repo.git('show', `${run.branch}:half.txt`)).toBe('half');
});

test('cleaning empties the trash, and so does the next run if that was cut short', async () => {
  const { start, place } = await teamWith([write('a.txt', 'a\n'), complete()]);
  const trash = join(place.env.PARTITUR_HOME, 'trash');
  const isEmpty = () => readdirSync(trash).join() === 'users-own';
  const locked = join(trash, `partitur-${randomUUID()}`, 'locked');
  mkdirSync(join(trash, 'users-own'), { recursive: true });
  mkdirSync(join(locked, 'inner'), { recursive: true });
  chmodSync(locked, 0o500);

  await (await start({ team: 1 })).ended;
  await until(isEmpty);

  const { removed } = await cleanRun(place);
  expect(removed.length).toBeGreaterThan(0);
  expect(removed.filter(existsSync)).toEqual([]);
  await until(isEmpty);
});

test('what the trash could not delete is named, and tried again', async () => {
  const { start, place, repo } = await teamWith([write('a.txt', 'a\n'), complete()]);
  const trash = join(place.env.PARTITUR_HOME, 'trash');
  await (await start({ team: 1 })).ended;

  // Permissions do not stop root, whom tests may run as.
  writeFiles(repo.scratch, { 'bin/rm': '#!/bin/sh\nexit 1\n' });
  chmodSync(join(repo.scratch, 'bin/rm'), 0o755);
  const { PATH } = process.env;
  vi.stubEnv('PATH', `${join(repo.scratch, 'bin')}:${PATH}`);
  expect((await cleanRun(place)).stuck).toBeUndefined();
  await until(() => readdirSync(trash).every((name) => name.endsWith('.stuck')));
  vi.stubEnv('PATH', PATH);

  const left = readdirSync(trash).map((name) => join(trash, name));
  expect((await cleanRun(place)).stuck).toEqual(left);
  await until(() => readdirSync(trash).length === 0);
});

function hook(repo, name, script) {
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(repo.root, '.git/hooks', name), 0o755);
}

function identify(repo) {
  repo.git('config', 'user.name', 'User');
  repo.git('config', 'user.email', 'user@example.com');
}

test('a squash is one signed commit through the hooks, and a refusal by any of them changes nothing', async () => {
  const { repo, run, cli, place } = await teamWith([
    write('a.txt', 'team\n'),
    write('new/deep/c.txt', 'c\n'),
    complete(),
  ]);
  const { base } = await run({ team: 1 });
  const key = join(repo.scratch, 'key');
  identify(repo);
  repo.git('config', 'commit.gpgSign', 'true');
  repo.git('config', 'gpg.format', 'ssh');
  repo.git('config', 'user.signingKey', key);
  repo.write({ 'b.txt': 'staged\n' });
  repo.git('add', 'b.txt');
  hook(repo, 'pre-commit', 'echo formatted >> a.txt; git add a.txt');
  hook(
    repo,
    'commit-msg',
    'grep -q ^feat "$1" || { seq -f "ok %g" 300; echo Error: no type; false; }',
  );
  const before = fingerprint(repo);

  const { stderr } = await exits(1, cli('land', '--squash', '--message', 'stuff'));
  expect(stderr).toContain('Error: no type');
  expect(stderr.split('\n').length).toBeLessThan(30);
  const unsigned = await landRun({ ...place, squash: true, message: 'feat: a' });
  expect(unsigned).toMatchObject({ kind: 'refused', output: expect.stringContaining(key) });
  expect(fingerprint(repo)).toEqual(before);
  expect(existsSync(join(repo.root, 'new'))).toBe(false);

  // It stands in for ssh-keygen, which `npm test` does not need.
  hook(repo, 'sign', 'for file; do :; done; echo SIGNED > "$file.sig"');
  repo.git('config', 'gpg.ssh.program', join(repo.root, '.git/hooks/sign'));
  const { stdout } = await exits(0, cli('land', '--squash', '-m', 'feat: $(a)'));

  expect(stdout).toContain('your hooks changed a.txt');
  expect(repo.git('log', '-1', '--format=%s %an %P')).toBe(`feat: $(a) User ${base}`);
  expect(repo.git('cat-file', 'commit', 'HEAD')).toContain('gpgsig SIGNED');
  expect(repo.git('show', 'HEAD:a.txt', 'HEAD:b.txt')).toBe('team\nformatted\nold');
  expect(repo.git('status', '--porcelain')).toBe('M  b.txt');
  // Git alone would see a conflict between the team's file and the formatted one.
  expect((await landRun({ ...place, squash: true })).kind).toBe('nothing');
});

test('a signal during a hook puts the checkout back', async () => {
  const { repo, run, cli } = await teamWith(editA);
  await run({ team: 1 });
  identify(repo);
  hook(repo, 'pre-commit', 'touch .git/began; while test -e .git/began; do sleep 0.1; done');
  const before = fingerprint(repo);

  const landing = cli('land', '--squash');
  await until(() => existsSync(join(repo.root, '.git/began')));
  landing.child.kill('SIGTERM');

  await exits(1, landing);
  expect(fingerprint(repo)).toEqual(before);
});

test('a live run lands under another check, names its failures, and says which hooks it passed by', async () => {
  const { repo, start, cli } = await teamWith(editA);
  const run = await start({ team: 1, check: 'true' }, { ending: 'manual' });
  await run.until(() => run.status().changed);
  hook(repo, 'commit-msg', 'false');
  const failing =
    'echo TAP version 13; seq -f "ok %g - fine" 300; echo not ok 301 - sums; echo 1..301; false';

  const { stderr } = await exits(1, cli('land', '--check', failing));
  expect(stderr).toContain('Failing: sums');
  expect(stderr).not.toContain('fine');

  const { stdout } = await exits(0, cli('land', '--check', 'grep -q team a.txt'));
  expect(stdout).toContain('did not go through your hooks (commit-msg)');
  expect(repo.git('worktree', 'list')).not.toContain('landing');
  expect(run.settings.check).toBe('true');
});
