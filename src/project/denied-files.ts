import { realpathSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { deniedPaths } from '../policy/paths.ts';
import type { PathRule } from '../policy/rule.ts';
import { isWithin, unlessMissing } from '../store/disk.ts';
import { type ProjectFiles, RefusedLinkError } from './files.ts';
import { isUsers } from './user-files.ts';

/** Where the checkout and the user's home are. A file of the user's own may lead into either. */
interface Places {
  root?: string | undefined;
  home?: string | undefined;
}

/** The path as each kind of rule would spell it. */
function spellingsOf(path: string, { root, home }: Places): [PathRule['from'], string][] {
  if (isUsers(path)) return [['home', path.slice(2)]];
  if (!isAbsolute(path)) return [['repository', path]];

  const starts = [
    ['repository', root],
    ['home', home],
    ['system', '/'],
  ] as const;
  return starts.flatMap(([from, folder]) => {
    const start = folder && unlessMissing(() => realpathSync.native(folder));
    return start && isWithin(start, path) ? [[from, relative(start, path)]] : [];
  });
}

/** The same files, for text that goes to agents. One that they may not read is left out, by any name. */
export function withoutDenied(
  files: ProjectFiles,
  deny: readonly string[],
  places: Places = {},
): ProjectFiles {
  async function assertReadable(path: string, words: string): Promise<void> {
    for (const [from, spelling] of spellingsOf(path, places)) {
      const rule = (await deniedPaths(deny, from)).ruleAgainst('read', spelling);
      if (!rule) continue;

      throw new RefusedLinkError(`The rule ${rule.text} covers ${words}.`, {
        code: 'INVALID_PROJECT',
      });
    }
  }

  return {
    ...files,
    async read(path) {
      const text = await files.read(path);
      if (text === undefined || deny.length === 0) return text;

      await assertReadable(path, path);
      const real = await files.realPath?.(path);
      if (real) await assertReadable(real, `${real}, where ${path} leads`);
      return text;
    },
  };
}
