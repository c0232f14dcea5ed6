import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { runFileTool } from '../../../src/workspace/files/index.ts';
import { createRepo } from '../../support/repo.ts';

export const SECRET = 'top-secret-value';

export function createStage(files = undefined) {
  const repo = createRepo(files);
  const context = {
    root: repo.root,
    userRoot: join(repo.scratch, 'checkout'),
    submodules: [],
    git: async (args) => {
      const run = spawnSync('git', args, { cwd: repo.root, env: repo.env, encoding: 'utf8' });
      return { code: run.status, stdout: run.stdout, stderr: run.stderr };
    },
    mask: (text) => text.replaceAll(SECRET, '***'),
    signal: new AbortController().signal,
  };

  const call = (name, input) => runFileTool({ name, input }, context);
  const text = async (name, input) => (await call(name, input)).text;
  const bytes = (path) => fs.readFileSync(join(repo.root, path));
  const link = (target, path) => fs.symlinkSync(target, join(repo.root, path));

  return { ...repo, call, text, bytes, link };
}
