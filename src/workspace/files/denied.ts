import { forbiddenBy } from '../../policy/judge.ts';
import type { PathUse } from '../../policy/paths.ts';
import type { FileContext } from './context.ts';

/** Where files are opened, and which of them are closed to agents. */
export type FileScope = Pick<FileContext, 'root' | 'denied'>;

/** `inside` is a path from the root, and `path` the name that the model used for it. */
export function assertOpen(
  { denied }: FileScope,
  access: PathUse,
  inside: string,
  path = inside,
): void {
  const rule = inside === '' ? undefined : denied?.ruleAgainst(access, inside);
  if (rule) throw new Error(`${path}: ${forbiddenBy(rule)}`);
}

export function isHidden(name: string, { denied }: FileScope): boolean {
  return denied?.hidesSome === true && denied.ruleAgainst('read', name) !== undefined;
}

/** For a search that found nothing. It must not say whether a hidden file would have matched. */
export function hiddenNote({ denied }: FileScope): string {
  return denied?.hidesSome ? " Files that the user's rules hide are left out." : '';
}
