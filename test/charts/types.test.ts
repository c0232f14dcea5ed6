import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('a guard or action on the wrong event does not compile, nor does an unknown state', () => {
  const { status, stdout } = spawnSync('npx', ['tsc', '--noEmit', '--project', 'test/charts'], {
    encoding: 'utf8',
  });

  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
