import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { findRun, listRuns, newRunId, runsDirectory, stateHome } from '../../src/store/home.ts';
import { encodeRecord, HEADER } from '../../src/store/journal-format.ts';
import { scratch } from './support.ts';

test('state goes to PARTITUR_HOME, else XDG_STATE_HOME, else under the home directory', () => {
  const env = { PARTITUR_HOME: '/a', XDG_STATE_HOME: '/b', HOME: '/c' };

  expect(stateHome(env)).toBe('/a');
  expect(stateHome({ ...env, PARTITUR_HOME: '' })).toBe('/b/partitur');
  expect(stateHome({ HOME: '/c', XDG_STATE_HOME: 'relative' })).toBe('/c/.local/state/partitur');
});

test('a home inside the working tree is refused, also through a link', () => {
  const root = scratch({ 'repo/file': '' });
  symlinkSync(join(root, 'repo'), join(root, 'link'));
  const homeAt = (path) => stateHome({ PARTITUR_HOME: join(root, path) }, join(root, 'repo'));

  for (const path of ['repo', 'repo/..state', 'link/new/state']) {
    expect(() => homeAt(path)).toThrow('Set PARTITUR_HOME to a folder outside');
  }
  expect(homeAt('repo-state')).toBe(join(root, 'repo-state'));
});

test('repositories of one name get folders of their own, and a link leads to the same one', () => {
  const root = scratch({ 'a/my app/.git/HEAD': '', 'b/my app/.git/HEAD': '' });
  symlinkSync(join(root, 'a'), join(root, 'link'));
  const runsOf = (parent) => runsDirectory('/home', join(root, parent, 'my app/.git'));

  expect(basename(runsOf('a'))).toMatch(/^my-app-[0-9a-f]{10}$/);
  expect(runsOf('b')).not.toBe(runsOf('a'));
  expect(runsOf('link')).toBe(runsOf('a'));
});

test('run ids are distinct, sort in the order made, and fit in a branch name', () => {
  const ids = Array.from({ length: 500 }, newRunId);

  expect([...new Set(ids)].sort()).toEqual(ids);
  expect(() => execFileSync('git', ['check-ref-format', `partitur/${ids[0]}`])).not.toThrow();
});

function someRuns() {
  return scratch({
    'ab2/journal.jsonl': HEADER + encodeRecord({ seq: 1, goal: 'x'.repeat(600_000) }),
    'ab1/journal.jsonl': HEADER + encodeRecord({ seq: 1 }),
    'b/journal.jsonl': `${HEADER}damaged\n`,
    'c/journal.jsonl': `${HEADER}{"crc":"torn`,
    'd/lock': '',
    '.DS_Store': '',
  });
}

test('runs are listed oldest first, without folders whose journal never got a record', () => {
  expect(listRuns(someRuns())).toEqual(['ab1', 'ab2', 'b']);
});

test('a run is found as the latest, by its id, or by a beginning that only it has', () => {
  const runs = someRuns();

  expect(findRun(runs)).toBe('b');
  expect(findRun(runs, 'ab1')).toBe('ab1');
  expect(findRun(scratch({ 'xyz/journal.jsonl': `${HEADER}{}\n` }), 'x')).toBe('xyz');
});

test('a run that cannot be told is refused with those that exist', () => {
  const runs = someRuns();

  expect(() => findRun(runs, 'ab')).toThrow('Name one: ab2, ab1.');
  expect(() => findRun(runs, '../c')).toThrow('no run "../c". Name one of these: b, ab2, ab1.');
  expect(() => findRun(join(runs, 'missing'))).toThrow('has no runs');
});
