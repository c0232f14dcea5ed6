import { isWithin } from '../../store/disk.ts';
import { fields } from '../git/run.ts';
import { type FileContext, gitOutput, repositoriesOf } from './context.ts';

/** What `git ls-files` lists under `scope` with these flags, in submodules too. */
export async function listFiles(
  flags: string[],
  scope: string,
  context: FileContext,
): Promise<string[]> {
  const lists = repositoriesOf(context).map(async (repository) => {
    const { prefix } = repository;
    const inner = scopeIn(prefix, scope, context);
    if (inner === undefined) return [];

    const paths = inner === '.' ? [] : [`:(literal)${inner}`];
    const names = fields(await gitOutput(repository, ['ls-files', '-z', ...flags, '--', ...paths]));
    return prefix ? names.map((name) => prefix + name) : names;
  });

  return ([] as string[]).concat(...(await Promise.all(lists)));
}

/** Whether an ignore rule covers `scope`. Who names such a path means to look into it. */
export async function isIgnored(scope: string, context: FileContext): Promise<boolean> {
  const prefix = prefixOf(scope, context);
  const inner = scope.slice(prefix.length);
  if (inner === '' || inner === '.') return false;

  const owner = repositoriesOf(context).find((repository) => repository.prefix === prefix);
  const check = ['check-ignore', '-q', '--no-index', '--', `./${inner}`];
  return (await owner?.git(check, context.signal))?.code === 0;
}

/** How the names in the innermost repository that holds `path` begin. */
function prefixOf(path: string, { submodules }: FileContext): string {
  const owner = submodules.findLast((submodule) => isWithin(submodule.path, path));
  return owner ? `${owner.path}/` : '';
}

/** The part of `scope` that lies in the repository at `prefix`, if any does. */
function scopeIn(prefix: string, scope: string, context: FileContext): string | undefined {
  if (prefix === prefixOf(scope, context)) return scope.slice(prefix.length) || '.';

  return prefix && isWithin(scope, prefix) ? '.' : undefined;
}
