import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tempDir } from '../../support/repo.ts';
import { isAlive } from '../../workspace/contract.ts';

/** Commands that sign a file outside all hosts, which says how often and where each one ran. */
export function createLedger() {
  const folder = tempDir();
  const file = join(folder, 'ledger');
  appendFileSync(file, '');

  const entries = () =>
    (readFileSync(file, 'utf8').match(/.+/g) ?? []).map((line) => {
      const [name, pid, cwd] = line.split(' ');
      return { name, cwd, isRunning: () => isAlive(Number(pid)) };
    });
  const find = (name) => entries().find((entry) => entry.name === name);
  const sign = (name) => `echo "${name} $$ $PWD" >> ${file}`;

  return {
    entries,
    find,
    sign,
    /** A command that keeps writing to its worktree until it is released. */
    hold: (name) =>
      `${sign(name)}; until [ -e ${folder}/${name} ]; do date > ${name}.log; sleep 0.1; done`,
    release: (name) => writeFileSync(join(folder, name), ''),

    async started(name) {
      await expect.poll(() => find(name)).toBeDefined();
      return find(name);
    },
  };
}
