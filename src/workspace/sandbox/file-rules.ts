import { dirname } from 'node:path';
import type {
  FsReadRestrictionConfig,
  FsWriteRestrictionConfig,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-schemas.js';
import { isWithin } from '../../store/disk.ts';
import type { PathAccess, View } from './backend.ts';
import { spellings } from './mounts.ts';
import { SYSTEM_FOLDERS, systemSecrets } from './system.ts';

interface FileRules {
  readConfig: FsReadRestrictionConfig;
  writeConfig: FsWriteRestrictionConfig;
}

const pathsWith = (access: PathAccess['access'], { paths }: View): string[] =>
  paths.filter((one) => one.access === access).map(({ path }) => path);

export function writablePaths(view: View): string[] {
  return [...new Set([...pathsWith('write', view), ...(view.tempDir ? [view.tempDir] : [])])];
}

/** A view as sandbox-runtime's lists. The literal ones take no `[` or `*` in a name for a pattern. */
export function fileRules(view: View): FileRules {
  const moved = view.paths.find(
    ({ path, access, source = path }) => access !== 'none' && source !== path,
  );
  if (moved) throw new Error(`This sandbox cannot show ${moved.source} at ${moved.path}.`);

  const hidden = new Set([...pathsWith('none', view), ...systemSecrets()]);
  const isHidden = (path: string): boolean =>
    hidden.has(path) || (path !== '/' && isHidden(dirname(path)));

  const writable = writablePaths(view).filter((path) => !isHidden(path));
  const isInWritable = (path: string) => writable.some((folder) => isWithin(folder, path));
  // Rules apply to where a link leads. A link that a command could have made is not followed.
  const readOnly = pathsWith('read', view)
    .flatMap((path) => (isInWritable(path) || isWithin(view.cwd, path) ? path : spellings(path)))
    .filter((path) => !writable.includes(path));

  return {
    readConfig: {
      denyOnly: ['/'],
      literalDenyOnly: [...hidden],
      literalAllowWithinDeny: [...SYSTEM_FOLDERS, ...readOnly, ...writable].filter(
        (path) => !isHidden(path),
      ),
    },
    writeConfig: {
      allowOnly: [],
      literalAllowOnly: writable,
      denyWithinAllow: [],
      literalDenyWithinAllow: [...readOnly, ...hidden].filter(isInWritable),
      // Here this only drops the names that the library protects below `process.cwd()`. They miss
      // the worktree or, for a run started above it, keep git from checking out a `.vscode`.
      allowByDefault: true,
    },
  };
}
