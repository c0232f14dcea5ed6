// `npm run test:cluster`. The clients are installed here, so that the project itself needs none.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const here = (path) => join(import.meta.dirname, path);

function run(program, args) {
  const { status } = spawnSync(program, args, { cwd: here('.'), stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

const lockfile = here('package-lock.json');
const installedFrom = here('node_modules/.installed-from');
if (!existsSync(installedFrom) || !readFileSync(installedFrom).equals(readFileSync(lockfile))) {
  run('npm', ['ci', '--ignore-scripts']);
  cpSync(lockfile, installedFrom);
}

// The built command finds the clients beside it, as it does in a user's install.
rmSync(here('node_modules/partitur'), { recursive: true, force: true });
for (const part of ['dist', 'package.json']) {
  cpSync(here(`../../${part}`), here(`node_modules/partitur/${part}`), { recursive: true });
}

run(here('../../node_modules/.bin/tsc'), ['--project', '.']);
run(here('../../node_modules/.bin/vitest'), ['run', ...process.argv.slice(2)]);
