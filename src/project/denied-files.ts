import { deniedPaths } from '../policy/paths.ts';
import { type ProjectFiles, RefusedLinkError } from './files.ts';
import { isUsers } from './user-files.ts';

/** The same files, for text that goes to agents. One that they may not read is left out. */
export function withoutDenied(files: ProjectFiles, deny: readonly string[]): ProjectFiles {
  return {
    ...files,
    async read(path) {
      const text = await files.read(path);
      const denied = await deniedPaths(deny, isUsers(path) ? 'home' : 'repository');
      const rule = denied.ruleAgainst('read', path.replace(/^~\//, ''));
      if (text === undefined || !rule) return text;

      throw new RefusedLinkError(`The rule ${rule.text} covers ${path}.`, {
        code: 'INVALID_PROJECT',
      });
    },
  };
}
