import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tempDir, writeFiles } from '../../support/repo.ts';
import { command } from '../../support/team.ts';

const INSTALLED = join(import.meta.dirname, '../node_modules/partitur/dist/partitur.js');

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
    const cli = (...args) => command(args, { cwd, env, bin: INSTALLED });

    async function work() {
      const worker = cli('worker');
      const said = () => worker.output.stdout + worker.output.stderr;

      await expect.poll(said).not.toBe('');
      expect(said()).toContain('has joined the pool');
      return worker;
    }

    return { cwd, env, cli, work, git: (...args) => repo.git('-C', cwd, ...args) };
  }

  return { remote, shared, host, git: (...args) => repo.git('-C', remote, ...args) };
}
