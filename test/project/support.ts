import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadProject } from '../../src/project/project.ts';
import { filesOnDisk } from '../../src/workspace/project-files.ts';
import { scratch } from '../store/support.ts';

/** Loads a new git repository that holds these files and symbolic links. */
export function load(files, links = {}) {
  const root = scratch(files);
  execFileSync('git', ['init', '--quiet', root]);

  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(target, join(root, path));
  }
  return loadProject(filesOnDisk(root));
}
