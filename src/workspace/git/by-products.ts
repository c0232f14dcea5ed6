import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withFolders } from './provided.ts';

const CACHES = [
  ...['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.hypothesis', '*.egg-info'],
  ...['.nyc_output', '.parcel-cache', '.sass-cache', '.turbo', '.gradle', 'node_modules/.cache'],
];

const FILES = [
  ...['*.pyc', '*.pyo', '*.class', '*.tsbuildinfo', '.eslintcache', '.coverage'],
  ...['.phpunit.result.cache', '.DS_Store', '.*.swp'],
];

/** With such a file, a tool says that the folder is its own: a cache, or installed packages. */
const TAGGED =
  /^(.+\/)(?:CACHEDIR\.TAG|pyvenv\.cfg|\.package-lock\.json|\.modules\.yaml|\.yarn-integrity)$/s;

/**
 * The flag that makes `ls-files` skip by-products, but for `meant`. Put it before
 * `--exclude-standard`, so that the user's own rules, such as `!*.pyc`, win over it.
 */
export function excludingByProducts(gitDir: string, meant: Iterable<string> = []): string {
  const literal = (path: string) => path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?');
  const exceptions = new Set([...meant].flatMap(withFolders));
  const patterns = [
    ...CACHES.map((folder) => `**/${folder}/**`),
    ...FILES,
    ...[...exceptions].map((path) => `!/${literal(path)}`),
  ];

  // A filter can write to this folder, so the name may be a link by now.
  const file = join(gitDir, 'by-products');
  rmSync(file, { force: true });
  writeFileSync(file, `${patterns.join('\n')}\n`, { flag: 'wx' });
  return `--exclude-from=${file}`;
}

/** The folders that tools have tagged with one of these new files. */
export function toolFoldersAmong(added: string[]): string[] {
  return added.flatMap((path) => TAGGED.exec(path)?.[1] ?? []);
}
