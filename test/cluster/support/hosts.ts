import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tempDir, writeFiles } from '../../support/repo.ts';
import { command } from '../../support/team.ts';

const INSTALLED = join(import.meta.dirname, '../node_modules/partitur/dist/partitur.js');

/** Where the remote keeps the branch of a run whose journal is shared. */
export const sharedRef = (run) => `refs/partitur/${run}/branch`;

export function commit({ cwd, git }, files, message) {
  writeFiles(cwd, files);
  git('add', '--all');
  git('commit', '--quiet', '--message', message);
}

/** A bare remote for `repo`, and hosts that share nothing but it and the servers in `settings`. */
export function network(repo, settings = {}) {
  const remote = join(tempDir(), 'remote.git');
  repo.git('clone', '--quiet', '--bare', '--no-local', repo.root, remote);

  const pool = { PARTITUR_POOL: settings.TEMPORAL_ADDRESS && `pool-${randomUUID().slice(0, 8)}` };
  const shared = { ...pool, ...settings, PARTITUR_REMOTE: remote };

  /** A clone at a path of its own, with an empty state folder. */
  function host(own = {}, files = {}) {
    const scratch = tempDir();
    const [cwd, home] = [join(scratch, 'clone'), join(scratch, 'home')];
    mkdirSync(home);
    repo.git('clone', '--quiet', '--no-local', remote, cwd);
    writeFiles(cwd, files);

    const base = { ...repo.env, HOME: home, PARTITUR_HOME: join(scratch, 'state') };
    const env = { ...base, ...shared, PARTITUR_REMOTE: 'origin', ...own };
    const cliWith = (more, ...args) =>
      command(args, { cwd, env: { ...env, ...more }, bin: INSTALLED });
    const cli = (...args) => cliWith({}, ...args);

    /** Most tests run their commands with no sandbox, which a worker has to allow. */
    async function work(flags = ['--sandbox', 'off']) {
      const worker = cli('worker', ...flags);
      const said = () => worker.output.stdout + worker.output.stderr;

      await expect.poll(() => worker.child.exitCode !== null || /joined/.test(said())).toBe(true);
      expect(said()).toContain('has joined the pool');
      return { ...worker, name: /Worker (\S+) has joined/.exec(said())[1] };
    }

    return { cwd, env, cli, cliWith, work, git: (...args) => repo.git('-C', cwd, ...args) };
  }

  return { remote, shared, host, git: (...args) => repo.git('-C', remote, ...args) };
}
