import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { readCheckpoint, writeCheckpoint } from '../../src/store/checkpoint.ts';
import { scratch } from './support.ts';

const schema = z.object({ state: z.string() });

function checkpointed() {
  const directory = scratch({ 'journal.jsonl': 'records\n' });
  writeCheckpoint(directory, { state: 'running' });
  return { directory, path: join(directory, 'checkpoint.json') };
}

test('a checkpoint is readable by its owner, and comes back while the journal is unchanged', () => {
  const { directory, path } = checkpointed();

  expect(readCheckpoint(directory, schema)).toEqual({ state: 'running' });
  expect(readFileSync(path, 'utf8')).toContain('"state": "running"');
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('a checkpoint is ignored once the journal has grown', () => {
  const { directory } = checkpointed();

  appendFileSync(join(directory, 'journal.jsonl'), 'more\n');

  expect(readCheckpoint(directory, schema)).toBeUndefined();
});

test('a checkpoint is ignored when the journal is kept elsewhere', () => {
  const directory = scratch();

  writeCheckpoint(directory, { state: 'running' });

  expect(readCheckpoint(directory, schema)).toBeUndefined();
});

test.each([
  ['emptied', () => ''],
  ['cut short', (text) => text.slice(0, -5)],
  ['edited', (text) => text.replace('running', 'finished')],
])('a checkpoint that was %s is ignored', (_, change) => {
  const { directory, path } = checkpointed();

  writeFileSync(path, change(readFileSync(path, 'utf8')));

  expect(readCheckpoint(directory, schema)).toBeUndefined();
});

test('a checkpoint that is missing or of another shape is ignored', () => {
  expect(readCheckpoint(scratch(), schema)).toBeUndefined();
  expect(readCheckpoint(checkpointed().directory, z.object({ state: z.int() }))).toBeUndefined();
});
