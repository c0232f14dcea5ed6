import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { complete, write } from '../../dist/testing.js';
import { printTable, range } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';

const TASKS = 6;
const INSTALL = 'npm install --offline --no-audit --no-package-lock';

const testOf = (name, body = '') => `require('node:test')('${name}', () => {${body}});\n`;
const addsAFile = (n) => write(`${n}.txt`, 'x\n');

const CASES = {
  'No set-up': {},
  'A plain install': { setup: INSTALL },
  'A set-up that builds': { setup: `${INSTALL} && true` },
  'A plain install; each task adds lines to a test': {
    setup: INSTALL,
    change: (n) => write(`test/${n}.test.js`, testOf(n) + testOf('more')),
  },
  'A plain install; each task rewrites a test': {
    setup: INSTALL,
    change: (n) => write(`test/${n}.test.js`, testOf('reworded')),
  },
  'A plain install; one inherited failure': { setup: INSTALL, isRed: true },
};

/** One teammate works through the tasks, so each is checked alone. */
async function count({ setup, change, isRed }) {
  const logs = mkdtempSync(join(tmpdir(), 'partitur-bench-'));
  const [installs, checks] = [join(logs, 'installs'), join(logs, 'checks')];
  mkdirSync(installs);

  const files = {
    'package.json': '{}\n',
    // npm writes one log each time that it runs.
    '.npmrc': `logs-dir=${installs}\nlogs-max=1000\n`,
    ...Object.fromEntries(range(TASKS).map((n) => [`test/${n}.test.js`, testOf(n)])),
    ...(isRed && { 'test/old.test.js': testOf('old', 'throw 1;') }),
  };
  const tasks = range(TASKS).map((n) => [
    `t${n}`,
    { script: [[addsAFile(n), ...(change ? [change(n)] : []), complete()]] },
  ]);
  const flags = [
    '--sandbox=off',
    `--check=echo >> ${checks}; node --test`,
    ...(setup ? [`--setup=${setup}`] : []),
  ];

  try {
    const team = { members: ['alice'], tasks: Object.fromEntries(tasks) };
    await withScriptedRun({ team, flags, files, exitCode: isRed ? 6 : 0 }, () => {});
    return [readdirSync(installs).length, readFileSync(checks).length];
  } finally {
    rmSync(logs, { recursive: true });
  }
}

export default async function checks() {
  const rows = [];
  for (const [name, terms] of Object.entries(CASES)) rows.push([name, ...(await count(terms))]);

  printTable([`${TASKS} tasks, all sound`, 'Set-ups', 'Checks'], rows);
}
