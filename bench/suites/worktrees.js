import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { complete, scriptedTeam, startScriptedModel, write } from '../../dist/testing.js';
import { printTable, range, rounded } from '../support/figures.js';
import { PARTITUR, runNode, withScratch } from '../support/scratch.js';

const TEAM = 8;
const INSTALL = 'npm ci --prefer-offline --ignore-scripts --no-audit';

/** Partitur's own dependencies, without its build. */
function project() {
  const read = (name) => fs.readFileSync(join(import.meta.dirname, '../..', name), 'utf8');
  const { scripts, ...manifest } = JSON.parse(read('package.json'));

  return {
    '.gitignore': 'node_modules/\n',
    'package.json': JSON.stringify(manifest),
    'package-lock.json': read('package-lock.json'),
  };
}

/** All that npm needs of the caller's settings, to fill its cache. */
function registrySettings() {
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  return { npm_config_registry: registry, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
}

/** In a plain shell, into an empty folder. */
function install({ cwd, env }) {
  const modules = join(cwd, 'node_modules');
  const start = performance.now();
  execFileSync('sh', ['-c', INSTALL], { cwd, env, stdio: 'ignore' });
  const ms = performance.now() - start;

  const entries = fs.readdirSync(modules, { recursive: true, withFileTypes: true });
  fs.rmSync(modules, { recursive: true });
  return { ms, files: entries.filter((entry) => entry.isFile()).length };
}

/** From the launch to the first request of the last teammate, which waits for its worktree. */
async function timeToReady(scratch, size, flags) {
  const tasks = range(size).map((n) => `t${n}`);
  const arrivals = [];
  let begin;
  const allReady = new Promise((resolve) => {
    begin = resolve;
  });
  // Nobody hands in before then, so no merge is in the figure.
  const step = async ({ task }) => {
    if (arrivals.push(performance.now()) === size) begin();
    await allReady;
    return [write(`${task}.txt`, 'x\n'), complete()];
  };

  const model = await startScriptedModel(
    scriptedTeam({
      members: tasks.map((id, n) => ({ name: `m${n}`, task_id: id })),
      tasks: Object.fromEntries(tasks.map((id) => [id, { script: [step] }])),
    }),
  );
  const place = { ...scratch, env: { ...scratch.env, ...model.env } };
  const run = ['run', 'Build it.', '--json', `--team=${size}`, `--setup=${INSTALL}`, ...flags];

  try {
    const { launchedAt } = await runNode(place, [PARTITUR, ...run]);
    return arrivals[size - 1] - launchedAt;
  } finally {
    await model.close();
  }
}

export default function worktrees() {
  return withScratch(project(), async (bare) => {
    const scratch = { ...bare, env: { ...bare.env, ...registrySettings() } };

    // These fill both caches, so that no figure has the registry in it.
    install(scratch);
    await timeToReady(scratch, 1, ['--no-check']);

    const one = install(scratch);
    const row = (name, ms) => [name, rounded(ms / 1000, 1), `${rounded(ms / one.ms, 2)}×`];
    const ready = (...flags) => timeToReady(scratch, TEAM, flags);

    printTable(
      [`An install of ${rounded(one.files)} files`, 'Time (s)', 'Installs'],
      [
        row('Once, in a plain shell', one.ms),
        row(`Until ${TEAM} worktrees are ready`, await ready('--no-check')),
        row('The same, beside a check of the base', await ready('--check=true')),
        row('The same, with no sandbox', await ready('--check=true', '--sandbox=off')),
      ],
    );
  });
}
