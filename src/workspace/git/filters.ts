import { filterNames, gitSettings } from './config.ts';
import type { Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

/** A filter that the user has set up, and the tracked files that go through it. */
export interface UsedFilter {
  name: string;
  isRequired: boolean;
  files: string[];
}

const known = new WeakMap<Repository, Promise<UsedFilter[]>>();

export function usedFilters(repository: Repository): Promise<UsedFilter[]> {
  const filters = known.get(repository) ?? find(repository);
  known.set(repository, filters);
  return filters;
}

async function find(repository: Repository): Promise<UsedFilter[]> {
  const settings = await gitSettings(repository);

  const all = filterNames(settings).map(async (name) => {
    const required = settings.findLast((setting) => setting.name === `filter.${name}.required`);
    const listing = await spawnGit(repository.root, [
      'ls-files',
      '-z',
      '--',
      `:(attr:filter=${name})`,
    ]);
    return {
      name,
      isRequired: /^(true|yes|on|1)$/i.test(required?.value ?? ''),
      files: fields(listing.stdout),
    };
  });
  return (await Promise.all(all)).filter(({ files }) => files.length > 0);
}

/** The files that the user sees in the clear, and that the repository holds encrypted. */
export function encryptedFiles(filters: UsedFilter[]): string[] {
  return filters
    .filter(({ name }) => /crypt|sops|\bage\b|secret|vault/i.test(name))
    .flatMap(({ files }) => files);
}
