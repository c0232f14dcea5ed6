import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '../..');

/** One commit for each released format version. */
const COMMITS = ['1f14e1b'];

/** Here a release finds this checkout's packages, and the cluster's clients too. */
const HOME = join(ROOT, 'test/cluster/.releases');
const folderOf = (commit) => join(HOME, commit);

function isInHistory(commit) {
  return spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: ROOT }).status === 0;
}

export const RELEASES = COMMITS.filter(isInHistory).map((commit) => ({
  commit,
  folder: folderOf(commit),
  bin: join(folderOf(commit), 'dist/partitur.js'),
}));

/** Builds each release from this repository's history, once. */
export function setup() {
  for (const commit of COMMITS.filter((commit) => !isInHistory(commit))) {
    process.stderr.write(`Skipped: the release ${commit}. Run \`git fetch --unshallow\`.\n`);
  }

  // The clients bring other versions of some packages, and this checkout's must come first.
  if (!existsSync(join(HOME, 'node_modules'))) {
    rmSync(HOME, { recursive: true, force: true });
    mkdirSync(HOME, { recursive: true });
    symlinkSync('../../../node_modules', join(HOME, 'node_modules'));
  }

  for (const { commit, folder } of RELEASES) {
    if (existsSync(join(folder, 'dist/diagrams.json'))) continue;

    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    const archive = execFileSync('git', ['archive', commit], { cwd: ROOT, maxBuffer: 2 ** 28 });
    execFileSync('tar', ['-x', '--exclude=test', '--exclude=biome.json'], {
      cwd: folder,
      input: archive,
    });
    execFileSync(process.execPath, ['scripts/build.js'], { cwd: folder });
  }
}
