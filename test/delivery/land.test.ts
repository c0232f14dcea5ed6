import { expect, test } from 'vitest';
import { cleanRun, diffRun, landRun, startReview } from '../../src/index.ts';
import { bash, complete, write } from '../../src/testing/index.ts';
import { exits, stall, until } from '../jobs/support.ts';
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
