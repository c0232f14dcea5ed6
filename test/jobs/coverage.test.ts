import { createHash } from 'node:crypto';
import { realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobReport, startReview } from '../../src/index.ts';
import { splitDiff } from '../../src/jobs/review/parts.ts';
import { resolveRange } from '../../src/jobs/review/range.ts';
import { call, complete, write } from '../../src/testing/index.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { reviewableDiff } from '../../src/workspace/git/reviewable.ts';
import { createRepo } from '../support/repo.ts';
import { stage } from '../support/team.ts';

const NOTHING = call('complete_task', { result: 'Nothing found.', findings: [] });
const noise = (seed) =>
  createHash('shake256', { outputLength: 4_000 }).update(seed).digest().fill(0, 0, 1);

async function reviewed({ repo, env }, reviewers = ['security'], config = {}) {
  const run = await startReview({ cwd: repo.root, env, range: 'HEAD', reviewers, config });
  await run.ended;
  return jobReport(run);
}

test('no attribute, NUL or encoding hides text from a reviewer or from git_read', async () => {
  const look = ['diff', 'show'].map((command) =>
    call('git_read', { command, revision: 'HEAD~..HEAD' }),
  );
  const team = await stage(({ step }) => (step === 0 ? look : NOTHING), {
    '.gitattributes': 'old.js binary\ndist/** linguist-generated\n*.model binary\n',
    ...{ 'a.js': 'a\n', 'link.js': 'a\n', 'moved.js': 'one\ntwo\nthree\n', 'go.sum': '' },
  });
  for (const file of ['link.js', 'moved.js', 'go.sum']) rmSync(join(team.repo.root, file));
  symlinkSync('mark-link', join(team.repo.root, 'link.js'));
  team.repo.commit({
    '.gitattributes': 'a.js -diff\nb.js linguist-generated\n',
    'a.js': 'mark-diff\n',
    'b.js': 'mark-generated\n',
    'go.sum/index.js': 'mark-folder\n',
    'old.js': 'mark-base\n',
    'nul.js': '// \0\nmark-nul\n',
    'script.png': 'mark-name\n',
    'wide.ps1': Buffer.from('\uFEFFmark-wide\r\n', 'utf16le'),
    'renamed.js': 'one\ntwo\nthree\n',
    ...{ 'dist/out.js': 'built\n', 'yarn.lock': 'pinned\n' },
    ...{ 'logo.PNG': noise('logo'), 'net.model': noise('net'), 'payload.js': noise('payload') },
  });

  const { data, markdown } = await reviewed(team);

  const { heard, calls } = team.model.requests.at(-1);
  for (const text of [heard, ...calls.map((made) => made.text)]) {
    expect(text.match(/(?<=mark-)\w+/g).join(' ')).toBe(
      'diff generated folder link nul base name wide',
    );
    expect(text.match(/\uFFFD/g).length).toBeLessThan(5);
  }
  expect(heard).not.toMatch(/\+built|\+pinned/);
  expect(data).toMatchObject({ complete: false, exit_code: 1, unread: ['payload.js'] });
  expect(data.skipped.map(({ file, reason }) => `${file} ${reason}`)).toEqual([
    'dist/out.js generated',
    'go.sum generated',
    'logo.PNG binary',
    'net.model binary',
    'yarn.lock generated',
  ]);
  expect(markdown).toContain('**Incomplete**: unread changes in 1 file.');
});

test('nor from the reviewer of --review, even behind a file that is too long', async () => {
  const edits = [
    write('a.txt', 'filler\n'.repeat(20_000)),
    write('z.js', '// \0\nhiddenCall();\n'),
    write('.gitattributes', '* -diff linguist-generated\n'),
  ];
  const team = await stage(
    { members: ['ann'], tasks: { a: { script: [[...edits, complete()]] } } },
    { '.gitattributes': '*.js -diff\n' },
  );

  const prices = { 'claude-opus-5-6': { window: 100_000 } };
  const status = await team.run({ team: 1, review: true, leadModel: 'claude-opus-5-6', prices });

  const { heard } = team.model.requests.find(({ who }) => who === 'lead.review');
  expect(heard).toContain('+hiddenCall();');
  expect(heard).toContain('Read these yourself: "a.txt".');
  expect(status.review).toMatchObject({
    verdict: 'incomplete',
    report: expect.stringContaining('not sent all changes to a.txt'),
  });
});

test("a file that the user's rules hide reaches no reviewer, and is not read", async () => {
  const guess = { file: 'a.pem', line: 1, severity: 'low', title: 'A', explanation: 'B' };
  const probe = call('complete_task', { result: 'A', findings: [{ ...guess, evidence: 'mark' }] });
  const team = await stage(({ step }) => (step === 0 ? probe : NOTHING), {
    'partitur.json': '{ "deny": ["Read(*.pem)", "Edit(open.js)"] }',
    '.claude/settings.json': '{ "permissions": { "deny": ["Read(./private/**)"] } }',
    'private/gone': 'mark-gone\n',
  });
  rmSync(join(team.repo.root, 'private/gone'));
  team.repo.commit({ 'a.pem': 'mark-key\n', flag: 'mark-flag\n', 'open.js': 'mark-open\n' });

  const deny = [`Read(/${realpathSync(team.repo.root)}/flag)`];
  const { data, markdown } = await reviewed(team, ['security'], { deny });

  const hidden = ['a.pem', 'flag', 'private/gone'];
  expect(team.model.requests.at(-1).heard.match(/mark-\w+/g)).toEqual(['mark-open']);
  expect(data).toMatchObject({ exit_code: 1, unread: hidden, denied: hidden, findings: [] });
  expect(markdown).toContain('`a.pem` (a deny rule hides it)');
});

test('parts fit a small window, and one reply completes only the part that it has seen', async () => {
  const model = 'claude-sonnet-5-6';
  const team = await stage(() => [NOTHING, NOTHING], undefined, { window: 12_000 });
  const lines = Array.from({ length: 1_200 }, (_, line) => `line-${line}-${'x'.repeat(90)}\n`);
  team.repo.commit({ 'a.js': lines.join('') });

  const config = { model, prices: { [model]: { window: 12_000 } } };
  const { data } = await reviewed(team, ['security'], config);

  const sent = team.model.requests.flatMap(({ heard }) => heard.match(/^\+line-\d+-/gm) ?? []);
  expect(new Set(sent).size).toBe(1_200);
  expect(data.complete).toBe(true);
});

test('a link under the name of a lockfile is shown, and a line in EBCDIC is unreadable', async () => {
  const repo = createRepo({ a: '' });
  const base = repo.git('rev-parse', 'HEAD');
  symlinkSync('elsewhere', join(repo.root, 'yarn.lock'));

  const head = repo.commit({
    'hidden.py': Buffer.from('# coding: cp037\n\x89\x94\x97\x96\x99\xa3@\x96\xa2\n', 'latin1'),
    'latin.py': Buffer.from('# déjà vu\n', 'latin1'),
  });

  const { patches, leftOut } = await reviewableDiff(await findRepository(repo.root), base, head);

  expect(patches.at(-1)).toMatchObject({
    file: 'yarn.lock',
    hunks: expect.stringContaining('else'),
  });
  expect(leftOut).toEqual([{ file: 'hidden.py', reason: 'unreadable' }]);
});

test('nor does a submodule that is set to be ignored', async () => {
  const repo = createRepo({
    '.gitmodules': '[submodule "s"]\npath = s\nurl = ./s\nignore = all\n',
  });
  const base = repo.git('rev-parse', 'HEAD');
  repo.git('update-index', '--add', '--cacheinfo', `160000,${base},s`);

  const repository = await findRepository(repo.root);
  const { patches } = await reviewableDiff(repository, base, repo.git('write-tree'));

  expect(patches).toMatchObject([{ file: 's', hunks: expect.stringContaining(base) }]);
});

test('a large change reaches each reviewer whole, and a part that nobody finished is unread', async () => {
  const linesOf = (name, count) =>
    Array.from({ length: count }, (_, line) => `${name}-${line}-${'x'.repeat(90)}\n`).join('');
  const team = await stage(({ heard, who }) =>
    heard.includes('+long-1199-') || (who.startsWith('tests') && heard.includes('+first-0-'))
      ? call('fail_task', { reason: 'Too much.' })
      : NOTHING,
  );
  team.repo.commit({ 'a.js': linesOf('first', 300), 'b.js': linesOf('long', 1_200) });

  const { data } = await reviewed(team, ['security', 'tests']);

  const sent = (role) =>
    team.model.requests
      .filter(({ who }) => who.startsWith(role))
      .flatMap(({ heard }) => heard.match(/^\+\w+-\d+-/gm));
  const lost = team.model.requests.find(({ heard }) => heard.includes('+long-1199-')).heard;
  const unread = lost.match(/^\+long/gm).length;

  for (const role of ['security', 'tests']) expect(new Set(sent(role)).size).toBe(1_500);
  expect(lost).toContain(`@@ -0 +${1_201 - unread} @@\n+long-${1_200 - unread}-`);
  expect(data).toMatchObject({
    complete: false,
    exit_code: 1,
    unread: ['b.js'],
    lines: { changed: 1_500, read: 1_500 - unread },
    reviewers: [
      { name: 'security', state: 'failed', parts: { assigned: 3, completed: 2 } },
      { name: 'tests', state: 'failed', parts: { assigned: 3, completed: 1 } },
    ],
  });
});

test('a line that is longer than a part is sent whole too', () => {
  const line = '😀'.repeat(500);
  const parts = splitDiff([{ file: 'a', header: 'a\n', hunks: `@@ -0,0 +1 @@\n+${line}\n` }], 100);

  expect(parts.flatMap(({ diff }) => diff.match(/😀/gu) ?? []).join('')).toBe(line);
  expect(Math.max(...parts.map(({ diff }) => diff.length))).toBeLessThan(150);
});

test("one revision means that commit, and git's spellings of a range work", async () => {
  const repo = createRepo({ a: '' });
  const root = repo.git('rev-parse', 'HEAD');
  const trunk = repo.commit({ trunk: '' });
  repo.git('switch', '--create', 'pr', root);
  const [first, second] = [repo.commit({ first: '' }), repo.commit({ second: '' })];
  repo.git('tag', '--annotate', '--message', 'A tag', 'v1');
  const merge = repo.git('commit-tree', '-p', trunk, '-p', second, '-m', 'Join them', 'v1^{tree}');
  repo.git('branch', 'joined', merge);

  const repository = await findRepository(repo.root);
  const meanings = [
    [[undefined, 'main..pr', 'main...v1', 'main..', '^main pr'], root, second],
    [[second, 'v1', 'pr^!', 'pr^-'], first, second],
    [['main', '..main'], root, trunk],
    [[merge, 'joined^!', ':/Join them'], trunk, merge],
    [['joined^-2'], second, merge],
    [[root, `${root}^!`], repo.git('hash-object', '-t', 'tree', '/dev/null'), root],
  ];
  for (const [ranges, base, head] of meanings) {
    for (const range of ranges) {
      expect(await resolveRange(repository, range), range).toEqual({ base, head });
    }
  }
  for (const range of ['--all', 'ghost', 'a', 'main pr', 'pr^@', '^main', 'pr:a']) {
    await expect(resolveRange(repository, range), range).rejects.toThrow(/no commit|Name a commit/);
  }

  repo.git('clone', '--quiet', '--depth=1', `file://${repo.root}`, 'shallow');
  const shallow = await findRepository(join(repo.root, 'shallow'));
  await expect(resolveRange(shallow, 'HEAD')).rejects.toThrow('--unshallow');
});
