import type { Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

export interface GitSetting {
  /** Whether the repository's own file has it. The user's other files are not in the sandbox. */
  isLocal: boolean;
  name: string;
  value: string;
}

const known = new WeakMap<Repository, Promise<GitSetting[]>>();

/** The user's git settings for a repository. A later one overrides an earlier. */
export function gitSettings(repository: Repository): Promise<GitSetting[]> {
  const settings = known.get(repository) ?? read(repository);
  known.set(repository, settings);
  return settings;
}

async function read({ root }: Repository): Promise<GitSetting[]> {
  const { stdout } = await spawnGit(root, ['config', '-z', '--list', '--show-scope']);
  const items = fields(stdout);

  return items.flatMap((scope, index) => {
    if (index % 2 === 1) return [];

    // A name alone means true.
    const [, name = '', value = 'true'] =
      /^([^\n]*)(?:\n(.*))?$/s.exec(items[index + 1] ?? '') ?? [];
    return { isLocal: scope === 'local', name, value };
  });
}

/** The names of the filters that are set up, such as `lfs` and `git-crypt`. */
export function filterNames(settings: GitSetting[]): string[] {
  return [...new Set(settings.flatMap(({ name }) => /^filter\.([\w-]+)\./.exec(name)?.[1] ?? []))];
}

export function configText(settings: Omit<GitSetting, 'isLocal'>[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

  return settings
    .map(({ name, value }) => {
      const [section, ...middle] = name.split('.');
      const key = middle.pop();
      const subsection = middle.length > 0 ? ` ${quoted(middle.join('.'))}` : '';
      return `[${section}${subsection}]\n\t${key} = ${quoted(value)}\n`;
    })
    .join('');
}
